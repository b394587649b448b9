# This task's keys of a study file. `$ref` points into workflow/schemas/study.schema.yaml.
section:
  experiments: &experiments
    $ref: "#/$defs/set"
    items:
      if: {type: object}
      else:
        enum: [1, 2, 3, 4, rolling, given, leave_last_out, random_holdout, global_time,
          cold_start_users]
      then:
        additionalProperties: false
        properties:
          name:
            type: string
            pattern: '^(?!paper$)[^\W\d][\w.+-]{0,39}$'
            description: a name is a letter and then letters, digits or _ . + -, and not `paper`
          splitter:
            enum: [rolling, given, leave_last_out, random_holdout, global_time, cold_start_users]
          refit: {type: boolean}
          sampled_negatives: {type: integer, minimum: 1, maximum: 100000}
          sampling: {enum: [without_replacement, with_replacement]}
          validation_history: {type: boolean}
          repeat_items: {type: boolean}
          test_fraction: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
          test_from: {type: string}
          interval:
            if: {type: string}
            then: {enum: [month]}
            else: {type: integer, minimum: 1, maximum: 3660}
          test: {type: integer, minimum: 1, maximum: 100}
          cutoffs: {type: integer, minimum: 1, maximum: 200}
  topics:
    type: object
    additionalProperties: false
    properties:
      model: {enum: [twitter_lda, lda]}
      settings: {type: object}
claim:
  group: {enum: [new, existing]}
  protocol: {type: string}  # the name of an experiment
dataset:
  type: object
  additionalProperties: false
  required: [target]
  properties:
    format: {enum: [table, simulated]}
    source:
      if: {type: array}
      then: {minItems: 1, items: {$ref: "#/$defs/table"}}
      else: {$ref: "#/$defs/table"}
    target: {$ref: "#/$defs/table"}
    items: {$ref: "#/$defs/table"}
    attributes: {$ref: "#/$defs/table"}
    test: {$ref: "#/$defs/table"}
    validation: {$ref: "#/$defs/table"}
    source_domains:
      type: object
      propertyNames: {$ref: "#/$defs/name"}
      additionalProperties: {$ref: "#/$defs/table"}
    shared_users_below: {type: integer, minimum: 1}
    experiments: *experiments
    languages:
      if: {type: array}
      then: {minItems: 1, items: {$ref: "#/$defs/text"}}
      else: {$ref: "#/$defs/text"}
    min_rating:
      if: {type: string}
      then: {enum: [none]}
      else: {type: number}
    events:
      if: {type: array}
      then: {minItems: 1, items: {type: [string, integer]}}
      else: {enum: [all]}
    core: {type: integer, minimum: 1}
    start: &date
      type: string
      pattern: '^\d{4}-\d\d-\d\d'
      description: write the date as "2015-03-01"
    end: *date
    stand_in: {type: boolean}
    if_missing: {$ref: "#/$defs/text"}
simulated:
  additionalProperties: false
  properties:
    format: true
    experiments: *experiments
    end: *date
    users: {$ref: "#/$defs/count"}
    items: {$ref: "#/$defs/count"}
    posts: {$ref: "#/$defs/count"}
    interactions: {$ref: "#/$defs/count"}
    themes: {type: integer, minimum: 1, maximum: 1000}
    overlap: {$ref: "#/$defs/share"}
    drift: {$ref: "#/$defs/share"}
    tail: {$ref: "#/$defs/tail"}
    seed: {type: integer, minimum: 0}
