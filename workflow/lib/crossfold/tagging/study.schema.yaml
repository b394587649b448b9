# This task's keys of a study file. `$ref` points into workflow/schemas/study.schema.yaml.
section:
  protocols:
    $ref: "#/$defs/set"
    items: &protocol {enum: [random_post, latest_post, by_date, given]}
  repeats: {$ref: "#/$defs/count"}
claim:
  protocol: *protocol
dataset:
  type: [string, object]
  additionalProperties: false
  required: [path]
  properties:
    format: {enum: [table, hetrec, bibsonomy, tagrec, simulated]}
    test: {$ref: "#/$defs/table"}
    items: {$ref: "#/$defs/table"}
    core: {$ref: "#/$defs/count"}
    test_from: &date
      type: string
      pattern: '^\d{4}-\d\d-\d\d'
      description: write the date as "2015-03-01"
    triples: {$ref: "#/$defs/count"}
    stand_in: {type: boolean}
    if_missing: {$ref: "#/$defs/text"}
simulated:
  additionalProperties: false
  properties:
    format: true
    test_from: *date
    users: {$ref: "#/$defs/count"}
    items: {$ref: "#/$defs/count"}
    tags: {$ref: "#/$defs/count"}
    posts: {$ref: "#/$defs/count"}
    personal: {$ref: "#/$defs/share"}
    drift: {$ref: "#/$defs/share"}
    tail: {$ref: "#/$defs/tail"}
    core: {$ref: "#/$defs/count"}
    seed: {type: integer, minimum: 0}
