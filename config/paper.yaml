# Both papers on the publishers' data: snakemake --cores 8 --configfile config/paper.yaml
# docs/catalog.md describes the datasets. BibSonomy's need your own copy, as resources/README.md
# explains; without it they are left out, and named.
results: results/paper
seed: 1
tune: true

tagging:
  datasets:
    lastfm: {catalog: hetrec-lastfm}
    delicious: {catalog: hetrec-delicious}
    movielens: {catalog: hetrec-movielens}
    bibson5: {catalog: bibsonomy-core5}
    dc09: {catalog: bibsonomy-dc09}

cross_network:
  datasets:
    # The paper's data was never published. Kitchen reviews play its tweets, and food reviews its
    # liked videos.
    amazon-standin: {catalog: amazon2014-kitchen-food, start: "2013-07-01"}
