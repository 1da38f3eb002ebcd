openapi: 3.0.3
info:
  title: reseed
  version: "1"
  description: |
    Follow a world from text. A body is JSON of at most 4 MiB.
    Every failure has the body `{"code", "error"}` and leaves a session as it was.
security:
  - {}
  - token: []
paths:
  /v1/models:
    get:
      operationId: listModels
      summary: Describe the models
      responses:
        "200":
          description: The models, in the order of the command line.
          content:
            application/json:
              schema:
                type: object
                required: [models]
                properties:
                  models: {type: array, items: {$ref: "#/components/schemas/Model"}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/predict:
    post:
      operationId: predict
      summary: Read one whole story
      description: Requests that arrive together are computed as one batch, and each gets the result that it would get alone.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/PredictOptions"
                - $ref: "#/components/schemas/Episode"
            example: {model: abcds, prompt: The robot is facing south. The robot turns left.}
      responses:
        "200":
          description: The world after the story.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Prediction"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/predict/batch:
    post:
      operationId: predictBatch
      summary: Read many stories
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/PredictOptions"
                - type: object
                  required: [episodes]
                  properties:
                    episodes: {type: array, maxItems: 1024, items: {$ref: "#/components/schemas/Episode"}}
      responses:
        "200":
          description: One result for each episode, in order. One that is refused spoils no other.
          content:
            application/json:
              schema:
                type: object
                required: [results]
                properties:
                  results:
                    type: array
                    items:
                      oneOf:
                        - $ref: "#/components/schemas/Prediction"
                        - $ref: "#/components/schemas/Failure"
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions:
    post:
      operationId: startSession
      summary: Start a session
      parameters: [{$ref: "#/components/parameters/answer"}]
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                model: {$ref: "#/components/schemas/ModelName"}
                state: {$ref: "#/components/schemas/State"}
                saved: {type: string, description: What saveSession returned for the same bundle.}
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}:
    parameters: [{$ref: "#/components/parameters/session"}]
    get:
      operationId: readSession
      summary: Read a session's state
      parameters: [{$ref: "#/components/parameters/answer"}]
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Failure"}
    delete:
      operationId: endSession
      summary: End a session
      responses:
        "200":
          description: The session is gone.
          content:
            application/json:
              schema: {type: object}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}/observe:
    parameters: &onSession [{$ref: "#/components/parameters/session"}, {$ref: "#/components/parameters/answer"}]
    post:
      operationId: observe
      summary: Read the next step, or in a world of sentences the next few
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [text]
              properties:
                text: {type: string}
                after_steps:
                  type: integer
                  description: Fail with `conflict` unless the session has had this many steps. It makes a retry safe.
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}/perceive:
    parameters: *onSession
    post:
      operationId: perceive
      summary: Give a recurrent model a state, or a part of one, that is known for certain
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [state]
              properties:
                state: {$ref: "#/components/schemas/State"}
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}/try:
    parameters: *onSession
    post:
      operationId: tryPlan
      summary: Follow a plan on a copy of the session
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [plan]
              properties:
                plan: {type: array, minItems: 1, maxItems: 4096, items: {type: string}}
      responses:
        "200":
          description: Where the plan would lead.
          content:
            application/json:
              schema:
                allOf:
                  - $ref: "#/components/schemas/Step"
                  - $ref: "#/components/schemas/Words"
                  - type: object
                    required: [trace]
                    properties:
                      trace: {type: array, description: The world after each text., items: {$ref: "#/components/schemas/Step"}}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}/undo:
    parameters: *onSession
    post:
      operationId: undo
      summary: Take back the last observe or perceive, up to 128 times
      responses:
        "200": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}/fork:
    parameters: *onSession
    post:
      operationId: fork
      summary: Copy a session into a new one
      responses:
        "201": {$ref: "#/components/responses/Session"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/sessions/{session}/saved:
    parameters: [{$ref: "#/components/parameters/session"}]
    get:
      operationId: saveSession
      summary: Save a session, to continue it after a restart or on another server
      responses:
        "200":
          description: A body for startSession.
          content:
            application/json:
              schema:
                type: object
                required: [saved]
                properties:
                  saved: {type: string}
        default: {$ref: "#/components/responses/Failure"}
  /v1/mazes:
    get:
      operationId: listMazes
      summary: List the built-in maps, their partitions and the translators
      responses:
        "200":
          description: The names.
          content:
            application/json:
              schema:
                type: object
                required: [worlds, partitions, translators]
                properties:
                  worlds: {$ref: "#/components/schemas/Texts"}
                  partitions: {$ref: "#/components/schemas/Texts"}
                  translators: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/map:
    post:
      operationId: describeMap
      summary: Give the geometry of a map and its regions, for drawing
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Place"}
      responses:
        "200":
          description: The map.
          content:
            application/json:
              schema:
                type: object
                required: [world, regions]
                properties:
                  world: {$ref: "#/components/schemas/World"}
                  regions:
                    type: array
                    items:
                      type: object
                      required: [number, box]
                      properties:
                        number: {type: integer}
                        box: {$ref: "#/components/schemas/Box"}
                        centre: {$ref: "#/components/schemas/Point"}
        default: {$ref: "#/components/responses/Failure"}
  /v1/translate:
    post:
      operationId: translate
      summary: Turn an instruction into regions
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Place"
                - type: object
                  properties:
                    id: {$ref: "#/components/schemas/ID"}
                    prompt: {type: string, description: "The instruction, of at most 16 KiB."}
                    translator: {type: string, default: grounded}
            example: {world: ant-maze, partition: demo-3, prompt: "Go east to the end, then north."}
      responses:
        "200":
          description: The route. Only `grounded` gives more than the regions.
          content:
            application/json:
              schema:
                type: object
                required: [id, regions]
                properties:
                  id: {$ref: "#/components/schemas/ID"}
                  regions: {type: array, items: {type: integer}}
                  path: {type: array, items: {$ref: "#/components/schemas/Point"}}
                  moves: {type: array, items: {$ref: "#/components/schemas/Move"}}
                  block: {$ref: "#/components/schemas/Box"}
                  unknown_words: {$ref: "#/components/schemas/Texts"}
                  warnings: {$ref: "#/components/schemas/Texts"}
        default: {$ref: "#/components/responses/Failure"}
  /healthz:
    get:
      operationId: health
      summary: Say that the server is up, with its models loaded
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {type: string, enum: [ok]}
        default: {$ref: "#/components/responses/Failure"}
  /metrics:
    get:
      operationId: metrics
      summary: Metrics for Prometheus
      responses:
        "200":
          description: Prometheus's text format.
          content:
            text/plain:
              schema: {type: string}
        default: {$ref: "#/components/responses/Failure"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: Needed if the server was given a token.}
  parameters:
    session: {name: session, in: path, required: true, schema: {type: string}}
    answer:
      name: answer
      in: query
      description: False leaves out the answer in words, which takes longer than a step.
      schema: {type: boolean, default: true}
  responses:
    Failure:
      description: |
        400 bad_input; 401 unauthorized; 403 forbidden; 404 no_model, no_session, not_found; 405 wrong_method;
        408 slow_request; 409 conflict; 413 too_large; 429 too_many_sessions; 500 internal;
        503 overloaded, cancelled, out_of_memory, closed.
        Any other code has 422: the request was well formed, and the model refused it.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Failure"}
    Session:
      description: The session as it is now.
      content:
        application/json:
          schema:
            allOf:
              - $ref: "#/components/schemas/Step"
              - $ref: "#/components/schemas/Words"
              - type: object
                required: [session, model, steps, field_confidence]
                properties:
                  session: {type: string, description: Whoever has this id has the session.}
                  model: {type: string}
                  steps: {type: integer}
                  field_confidence:
                    type: object
                    additionalProperties: {type: object, additionalProperties: {type: number}}
  schemas:
    Failure:
      type: object
      required: [code, error]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        code: {type: string, description: For programs.}
        error: {type: string, description: For people.}
    ID: {nullable: true, description: "A string or a number, which comes back as it was sent."}
    Texts: {type: array, items: {type: string}}
    ModelName: {type: string, description: It may be left out if the server has one model.}
    Value: {nullable: true, description: "A string, a boolean, an integer or null."}
    State:
      type: object
      nullable: true
      description: Entity, then field, then value. It is null before the first step, and for a text-only model.
      additionalProperties: {type: object, additionalProperties: {$ref: "#/components/schemas/Value"}}
    PredictOptions:
      type: object
      properties:
        model: {$ref: "#/components/schemas/ModelName"}
        trace: {type: boolean, default: false, description: "Give the world after each step, for at most 4096 steps."}
    Episode:
      type: object
      description: A line of an episode file, with `prompt` or `steps`. Labels and unknown keys are not read.
      properties:
        id: {$ref: "#/components/schemas/ID"}
        prompt: {type: string}
        start: {$ref: "#/components/schemas/State"}
        steps:
          type: array
          items:
            type: object
            required: [text]
            properties:
              text: {type: string}
              observed: {$ref: "#/components/schemas/State"}
    Step:
      type: object
      required: [state, confidence]
      properties:
        state: {$ref: "#/components/schemas/State"}
        confidence: {type: number, minimum: 0, maximum: 1, description: The chance that the state is exactly right.}
        unknown_words: {$ref: "#/components/schemas/Texts"}
        doubts: {$ref: "#/components/schemas/Texts"}
    Words:
      type: object
      required: [answer]
      properties:
        answer: {type: string, nullable: true}
        answer_error: {type: string, description: Why a session has a state but no answer.}
    Prediction:
      allOf:
        - $ref: "#/components/schemas/Step"
        - type: object
          required: [id, answer]
          properties:
            id: {$ref: "#/components/schemas/ID"}
            answer: {type: string, nullable: true, description: Null for a model that was trained without answers.}
            steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Model:
      type: object
      required: [name, id, architecture, precision, device, schema, language, answers, sessions, needs_start, examples]
      properties:
        name: {type: string}
        id: {type: string, description: The bundle's checksum.}
        architecture: {type: string, enum: [recurrent, two-pass, text-only]}
        precision: {type: string}
        device: {type: string}
        world: {type: string}
        language: {type: string, enum: [closed, open]}
        answers: {type: boolean}
        sessions: {type: boolean}
        needs_start: {type: boolean}
        schema:
          type: object
          properties:
            entities:
              type: array
              items:
                type: object
                properties:
                  name: {type: string}
                  fields:
                    type: array
                    items:
                      type: object
                      properties:
                        name: {type: string}
                        kind: {type: string}
                        values: {type: array, items: {$ref: "#/components/schemas/Value"}}
        examples:
          type: array
          items:
            type: object
            required: [texts]
            properties:
              start: {$ref: "#/components/schemas/State"}
              texts: {$ref: "#/components/schemas/Texts"}
    Point: {type: array, description: "x, y in metres.", minItems: 2, maxItems: 2, items: {type: number}}
    Box: {type: array, description: "x0, y0, x1, y1 in metres.", minItems: 4, maxItems: 4, items: {type: number}}
    World:
      type: object
      description: The content of a map file.
      required: [floor, start, goal]
      properties:
        name: {type: string}
        floor: {$ref: "#/components/schemas/Box"}
        walls: {type: array, items: {$ref: "#/components/schemas/Box"}}
        pits: {type: array, items: {$ref: "#/components/schemas/Box"}}
        block: {$ref: "#/components/schemas/Box"}
        push: {type: string}
        start: {$ref: "#/components/schemas/Point"}
        goal: {$ref: "#/components/schemas/Point"}
        start_area: {$ref: "#/components/schemas/Box"}
        cell: {type: number}
    Place:
      type: object
      required: [world, partition]
      properties:
        world:
          oneOf:
            - {type: string, enum: [ant-maze, ant-fall]}
            - $ref: "#/components/schemas/World"
        partition:
          type: string
          description: The content of a partition file, or for a built-in world demo-1 to demo-4. It is never a path.
    Move:
      type: object
      required: [act]
      properties:
        act: {type: string}
        direction: {type: string}
        until: {type: string}
        extent: {type: string}
        amount: {type: number}
        "y": {type: number}
        clause: {type: string}
