$schema: https://json-schema.org/draft/2020-12/schema
description: A study file. config/README.md explains each key.
type: object
additionalProperties: false
properties:
  title: {$ref: "#/$defs/text"}
  results: {$ref: "#/$defs/text"}
  seed: {type: integer, minimum: 0}
  tune: {type: boolean}
  trials: {type: integer, minimum: 2}
  seeds: {type: integer, minimum: 1, maximum: 100}
  memory_limit: {type: number, exclusiveMinimum: 0}
  tasks: {type: array, items: {$ref: "#/$defs/text"}}
  # Each task adds a `section` under its name, with the keys of its own study.schema.yaml.

$defs:
  text: {type: string, minLength: 1}
  count: {type: integer, minimum: 1}
  share: {type: number, minimum: 0, maximum: 1}
  tail: {type: number, minimum: 0, maximum: 5}
  set: {type: array, minItems: 1, uniqueItems: true}
  name:
    type: string
    pattern: '^\w[\w.+-]{0,59}$'
    description: a name is up to 60 letters, digits and _ . + -, since it is used in file names

  section:
    type: object
    additionalProperties: false
    required: [datasets]
    properties:
      datasets:
        type: object
        minProperties: 1
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties:
          if: {type: object, required: [format], properties: {format: {const: simulated}}}
          else: {$ref: "#/$defs/table"}
      models: {$ref: "#/$defs/models"}
      metric: {$ref: "#/$defs/text"}
      metrics: {type: array, items: {$ref: "#/$defs/text"}}
      claims:
        type: array
        items:
          type: object
          additionalProperties: false
          required: [model]
          properties:
            model: {type: string}
            beats: {type: string}
            metric: {$ref: "#/$defs/text"}
            by: {type: number, exclusiveMinimum: -1}
            equals: {type: string}
            within: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
            primary: {type: boolean}

  # The keys that every task's datasets take.
  pooling:
    site: {$ref: "#/$defs/text"}
    robustness_only: {type: boolean}

  # A table takes the readers' settings too: crossfold.data.table_settings.TABLE_SETTINGS.
  table:
    type: [string, object]
    additionalProperties: false
    required: [path]
    properties:
      path: {$ref: "#/$defs/text"}

  models:
    type: array
    minItems: 1
    items:
      type: [string, object]
      additionalProperties: false
      properties:
        name: {$ref: "#/$defs/name"}
        class: {$ref: "#/$defs/text"}
        settings: {type: object}
        search: {type: object, additionalProperties: {type: array, minItems: 1}}
        lists: {$ref: "#/$defs/table"}
        datasets: {$ref: "#/$defs/set", items: {$ref: "#/$defs/name"}}
        scale: {enum: [linear, log]}
