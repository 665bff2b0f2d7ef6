openapi: 3.1.0
info:
  title: clserve
  version: 0.1.0
  description: Runs OpenCL kernels on GPUs over HTTP. A kernel's own signature gives the type of each argument.
  license:
    name: MIT
    identifier: MIT
servers:
  - url: /
security:
  - bearer: []
  - {}
paths:
  /v1/executions:
    post:
      operationId: execute
      tags: [Executions]
      summary: Run a kernel, or a pipeline of them
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Execution"}
            example:
              source: "kernel void saxpy(float a, global const float* x, global float* y) { size_t i = get_global_id(0); y[i] += a * x[i]; }"
              global: 3
              args: {a: 2, x: [1, 2, 3], y: [10, 20, 30]}
          application/x-safetensors:
            schema:
              type: string
              format: binary
              description: "`__metadata__.request` holds the JSON request. Each tensor is the argument, or pipeline buffer, of its name."
          multipart/form-data:
            schema:
              type: object
              description: One part per field, or the whole JSON in `request`. Also `arg.NAME` per argument and `header.NAME` per header.
              properties:
                request: {type: string, examples: ['{"args": {"a": 2, "x": [1, 2, 3], "y": [10, 20, 30]}}']}
                source: {$ref: "#/components/schemas/Source"}
                global: {type: string, examples: ["len(x)"]}
              additionalProperties: true
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/sweeps:
    post:
      operationId: sweep
      tags: [Sweeps]
      summary: Verify and time an execution in many variants
      description: A variant that fails to build, crashes or hangs is reported, and the sweep goes on. Resident buffers are never changed.
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Sweep"}
            example:
              execution:
                source: "kernel void count(global int* v) { for (int i = 0; i < EACH; i++) { int at = get_global_id(0) * EACH + i; v[at] = at; } }"
                options: -DEACH=1
                global: 65536 / EACH
                args: {v: {length: 65536}}
              vary: {defines: {EACH: [1, 4, 16]}, local: [32, 128]}
          application/x-safetensors:
            schema:
              type: string
              format: binary
              description: "`__metadata__.request` holds the JSON sweep. Each tensor is the argument of its name, or as `expect.NAME` an expected output."
          multipart/form-data:
            schema:
              type: object
              description: One part per field, or the whole JSON in `request`. Also the parts of an execution's form, and `expect.NAME` per expected output.
              properties:
                request: {type: string, examples: ['{"execution": {"global": 4, "args": {"a": 2, "x": [1, 2, 3, 4], "y": {"length": 4}}}}']}
                source: {$ref: "#/components/schemas/Source"}
                vary: {type: string, examples: ['{"local": [1, 2]}']}
              additionalProperties: true
      responses:
        "200":
          description: The variants, fastest correct one first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SweepReport"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/functions:
    get:
      operationId: listFunctions
      tags: [Functions]
      summary: List the functions that the caller may call
      responses:
        "200":
          description: The newest version of each, by name.
          content:
            application/json:
              schema:
                type: object
                required: [functions]
                properties:
                  functions: {type: array, items: {$ref: "#/components/schemas/Function"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/functions/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    put:
      operationId: publishFunction
      tags: [Functions]
      summary: Build and check a function, and store it as the next version
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/FunctionDefinition"}
            example:
              inputs: {x: {shape: ["N"]}, "y": {shape: ["N"]}}
              params: {a: 1}
              execution:
                source: "kernel void saxpy(float a, global const float* x, global float* y) { size_t i = get_global_id(0); y[i] += a * x[i]; }"
                global: "N"
                args: {a: a}
          application/x-safetensors:
            schema:
              type: string
              format: binary
              description: "`__metadata__.request` holds the JSON. Each tensor is constant data for the argument or buffer of its name."
          multipart/form-data:
            schema:
              type: object
              description: "`request` holds JSON or YAML. A part for one of its fields, or of its execution's, replaces that. Also `arg.NAME`, `header.NAME`, and `file.NAME` for each file that `request` names."
              properties:
                request: {type: string, examples: ['{"inputs": {"x": {"shape": ["N"]}, "y": {"shape": ["N"]}}, "params": {"a": 1}, "execution": {"global": "N", "args": {"a": "a"}}}']}
                source: {$ref: "#/components/schemas/Source"}
              additionalProperties: true
      responses:
        "200": {$ref: "#/components/responses/Published"}
        "201": {$ref: "#/components/responses/Published"}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: callFunction
      tags: [Functions]
      summary: Call the newest version
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getFunction
      tags: [Functions]
      summary: Describe the newest version
      responses:
        "200": {$ref: "#/components/responses/Function"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteFunction
      tags: [Functions]
      summary: Remove all versions
      responses:
        "204": {description: Removed. Calls that were accepted earlier still run.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/functions/{name}/versions/{version}:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/Version"
    post:
      operationId: callFunctionVersion
      tags: [Functions]
      summary: Call a version
      parameters:
        - $ref: "#/components/parameters/Prefer"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: {$ref: "#/components/requestBodies/Call"}
      responses:
        "200": {$ref: "#/components/responses/Result"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: getFunctionVersion
      tags: [Functions]
      summary: Describe a version
      responses:
        "200": {$ref: "#/components/responses/Function"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteFunctionVersion
      tags: [Functions]
      summary: Remove a version, which rolls back if it is the newest
      responses:
        "204": {description: Removed. Calls that were accepted earlier still run.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/me:
    get:
      operationId: getIdentity
      tags: [Functions]
      summary: Give the caller's tenant, rights, limits and usage
      responses:
        "200":
          description: Limits and usage are those of the replica that answers.
          content:
            application/json:
              schema:
                type: object
                required: [tenant, rights, limits, usage]
                properties:
                  tenant: {type: string}
                  rights: {type: array, items: {type: string, enum: [call, manage, operate]}}
                  limits:
                    type: object
                    required: [functions, functionVersions, functionBytes, programs, buffers, jobs, sourceBytes, jsonBytes, bodyBytes, timeoutMs]
                    additionalProperties: {$ref: "#/components/schemas/Count"}
                  usage:
                    type: object
                    required: [functions, functionBytes, programs, buffers, bufferBytes, jobs]
                    additionalProperties: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/programs:
    post:
      operationId: storeProgram
      tags: [Programs]
      summary: Build and store a program
      parameters:
        - $ref: "#/components/parameters/Device"
        - name: store
          in: query
          description: With `false`, the program is only built and described, as an editor needs.
          schema: {type: boolean, default: true}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [source]
              additionalProperties: false
              properties:
                source: {type: string}
                options: {type: string}
                headers: {$ref: "#/components/schemas/Headers"}
                device: {$ref: "#/components/schemas/Selector"}
            example:
              source: "kernel void twice(global float* v) { v[get_global_id(0)] *= 2; }"
          multipart/form-data:
            schema:
              type: object
              description: The same fields, `device` too, with `header.NAME` per header.
              properties:
                source: {$ref: "#/components/schemas/Source"}
                options: {type: string, examples: [-cl-mad-enable]}
              additionalProperties: true
          text/plain:
            schema: {$ref: "#/components/schemas/Source", description: The source alone.}
      responses:
        "200": {$ref: "#/components/responses/Program"}
        "201": {$ref: "#/components/responses/Program"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listPrograms
      tags: [Programs]
      summary: List stored programs
      responses:
        "200":
          description: The caller's programs.
          content:
            application/json:
              schema:
                type: object
                required: [programs]
                properties:
                  programs: {type: array, items: {$ref: "#/components/schemas/Program"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/programs/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getProgram
      tags: [Programs]
      summary: Describe a stored program
      responses:
        "200": {$ref: "#/components/responses/Program"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteProgram
      tags: [Programs]
      summary: Remove a program
      responses:
        "204": {description: Removed.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/buffers:
    post:
      operationId: createBuffer
      tags: [Buffers]
      summary: Create a resident buffer
      parameters:
        - $ref: "#/components/parameters/Device"
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/LongValue"}
            example: {dtype: float32, data: [1, 2, 3]}
          application/octet-stream:
            schema: {type: string, format: binary}
          application/x-npy:
            schema: {type: string, format: binary}
          application/x-safetensors:
            schema: {type: string, format: binary, description: A file of one tensor.}
      responses:
        "201": {$ref: "#/components/responses/Buffer"}
        default: {$ref: "#/components/responses/Problem"}
    get:
      operationId: listBuffers
      tags: [Buffers]
      summary: List resident buffers
      responses:
        "200":
          description: The caller's buffers, lost ones aside.
          content:
            application/json:
              schema:
                type: object
                required: [buffers]
                properties:
                  buffers: {type: array, items: {$ref: "#/components/schemas/Buffer"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/buffers/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getBuffer
      tags: [Buffers]
      summary: Describe a resident buffer
      responses:
        "200": {$ref: "#/components/responses/Buffer"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteBuffer
      tags: [Buffers]
      summary: Free a resident buffer
      description: Operations that were accepted earlier still run.
      parameters:
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "204": {description: Freed.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/buffers/{id}/data:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: readBuffer
      tags: [Buffers]
      summary: Read a resident buffer
      parameters:
        - name: Range
          in: header
          description: One range of bytes. It applies to `application/octet-stream` only. Another unit is ignored.
          schema: {type: string, examples: [bytes=0-1023]}
        - name: If-Range
          in: header
          description: An `ETag`. If the contents have changed since, `Range` is ignored.
          schema: {type: string}
        - name: If-None-Match
          in: header
          description: An `ETag`. If the contents have not changed since, the answer is 304.
          schema: {type: string}
        - $ref: "#/components/parameters/IfMatch"
      responses:
        "200":
          description: The contents.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
            application/x-npy:
              schema: {type: string, format: binary}
            application/json:
              schema: {$ref: "#/components/schemas/Output"}
        "206":
          description: The range.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
        "304": {description: Unchanged.}
        default: {$ref: "#/components/responses/Problem"}
    put:
      operationId: writeBuffer
      tags: [Buffers]
      summary: Overwrite bytes of a resident buffer
      description: An upload that breaks off changes nothing. An npy file and a `Content-Range` are refused.
      parameters:
        - name: offset
          in: query
          description: In bytes.
          schema: {type: integer, format: int64, minimum: 0, default: 0}
        - $ref: "#/components/parameters/IfMatch"
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "204":
          description: Written.
          headers:
            ETag: {$ref: "#/components/headers/ETag"}
            Clserve-Warning:
              description: When the body was taken as raw bytes without a `Content-Type` that says so.
              schema: {type: string}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs:
    get:
      operationId: listJobs
      tags: [Jobs]
      summary: List jobs
      responses:
        "200":
          description: The caller's jobs, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [jobs]
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getJob
      tags: [Jobs]
      summary: See, or wait for, a job's state
      parameters:
        - name: waitMs
          in: query
          description: Answer when the job ends, or after this long, which is capped at 5 minutes.
          schema: {type: integer, format: int64, minimum: 0, default: 0}
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteJob
      tags: [Jobs]
      summary: Cancel a job, or remove one that has ended
      responses:
        "204": {description: Cancelled or removed.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/stop:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: stopJob
      tags: [Jobs]
      summary: End a pipeline after its present round, or a sweep after its present variant
      description: It answers at once. The job then succeeds, and its result says `stopped`. A job that has ended stays as it is.
      responses:
        "200":
          description: The job.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/jobs/{id}/result:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getJobResult
      tags: [Jobs]
      summary: Get what the direct call would have given
      parameters:
        - name: partial
          in: query
          description: For a sweep that is running, was cancelled or has failed, the report of its variants so far.
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: An execution's result in the format that `Accept` asks for, or a sweep's report as JSON.
          content:
            application/json:
              schema:
                oneOf:
                  - $ref: "#/components/schemas/Result"
                  - $ref: "#/components/schemas/SweepReport"
            application/x-safetensors: {schema: {type: string, format: binary}}
            application/x-npy: {schema: {type: string, format: binary}}
            application/octet-stream: {schema: {type: string, format: binary}}
            image/png: {schema: {type: string, format: binary}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/devices:
    get:
      operationId: listContextDevices
      tags: [Contexts]
      summary: Describe the devices in OpenCL's own numbers
      responses:
        "200":
          description: The versions of the protocol, and the working devices, the default ones first.
          content:
            application/json:
              schema:
                type: object
                required: [versions, devices]
                properties:
                  versions: {type: array, items: {type: integer}}
                  devices: {type: array, items: {$ref: "#/components/schemas/ContextDevice"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts:
    get:
      operationId: listContexts
      tags: [Contexts]
      summary: List contexts
      responses:
        "200":
          description: The caller's contexts, oldest first.
          content:
            application/json:
              schema:
                type: object
                required: [contexts]
                properties:
                  contexts: {type: array, items: {$ref: "#/components/schemas/Context"}}
        default: {$ref: "#/components/responses/Problem"}
    post:
      operationId: openContext
      tags: [Contexts]
      summary: Open a remote OpenCL context, with a worker of its own
      description: These routes are for the OpenCL driver. `docs/context-protocol.md` has the whole protocol.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [version]
              properties:
                version: {type: integer, enum: [1]}
                device: {type: string, description: "A device's id; by default, one of the default type."}
                timeoutMs: {type: integer, format: int64, minimum: 1, description: How long one command may run.}
            example: {version: 1}
      responses:
        "201":
          description: The context, and the limits that its client must keep.
          content:
            application/json:
              schema:
                type: object
                required: [id, device, timeoutMs, heartbeatMs, expiryMs, maxBatchBytes, maxCommands, maxCommandBytes]
                properties:
                  id: {type: string}
                  device: {type: string}
                  timeoutMs: {$ref: "#/components/schemas/Count"}
                  heartbeatMs: {$ref: "#/components/schemas/Count"}
                  expiryMs: {$ref: "#/components/schemas/Count"}
                  maxBatchBytes: {$ref: "#/components/schemas/Count"}
                  maxCommands: {$ref: "#/components/schemas/Count"}
                  maxCommandBytes: {$ref: "#/components/schemas/Count"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getContext
      tags: [Contexts]
      summary: Describe a context
      responses:
        "200":
          description: The context.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Context"}
        default: {$ref: "#/components/responses/Problem"}
    delete:
      operationId: deleteContext
      tags: [Contexts]
      summary: End a context, and any batch that it is running
      responses:
        "204": {description: Ended.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{id}/heartbeat:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: keepContext
      tags: [Contexts]
      summary: Keep a context from expiring
      responses:
        "204": {description: It is alive.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{id}/programs:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: buildInContext
      tags: [Contexts]
      summary: Build, compile or link a program
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [units]
              properties:
                action: {type: string, enum: [build, compile, link], default: build}
                id: {type: integer, format: int64, minimum: 1, description: The handle that the program gets. `compile` needs none.}
                options: {type: string, description: The linker's.}
                units:
                  type: array
                  items:
                    type: object
                    properties:
                      source: {type: string}
                      options: {type: string}
                      headers: {$ref: "#/components/schemas/Headers"}
      responses:
        "200":
          description: The outcome, also where the compiler refused the program.
          content:
            application/json:
              schema:
                type: object
                required: [status, log, kernels]
                properties:
                  status: {type: integer, description: "0, or OpenCL's error code."}
                  log: {type: string}
                  kernels: {type: array, items: {$ref: "#/components/schemas/ContextKernel"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/contexts/{id}/batches:
    parameters:
      - $ref: "#/components/parameters/Id"
    post:
      operationId: runBatch
      tags: [Contexts]
      summary: Run commands in order, and wait for their end
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary, description: "The JSON's length in 8 bytes, little-endian; the JSON `{sequence, commands}`; the data of the writes."}
      responses:
        "200":
          description: Every command has ended.
          content:
            application/octet-stream:
              schema: {type: string, format: binary, description: "The JSON's length; the JSON `{failures, times, stdout, stdoutCut}`; the data of the reads."}
        default: {$ref: "#/components/responses/Problem"}
  /v1/platforms:
    get:
      operationId: listPlatforms
      tags: [Devices]
      summary: List platforms
      responses:
        "200":
          description: All platforms.
          content:
            application/json:
              schema:
                type: object
                required: [platforms]
                properties:
                  platforms: {type: array, items: {$ref: "#/components/schemas/Platform"}}
        default: {$ref: "#/components/responses/Problem"}
  /v1/platforms/{index}:
    get:
      operationId: getPlatform
      tags: [Devices]
      summary: Describe a platform
      parameters:
        - name: index
          in: path
          required: true
          description: A number, or `default` for the default device's platform.
          schema: {type: string}
          example: default
      responses:
        "200":
          description: The platform.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Platform"}
        default: {$ref: "#/components/responses/Problem"}
  /v1/devices:
    get:
      operationId: listDevices
      tags: [Devices]
      summary: List the devices that a selector matches
      parameters:
        - name: selector
          in: query
          style: form
          explode: true
          description: Here `index` and `extensions` may be comma-separated lists.
          schema: {$ref: "#/components/schemas/SelectorFields"}
          example: {minVersion: "1.2"}
      responses:
        "200":
          description: The devices.
          content:
            application/json:
              schema:
                type: object
                required: [devices, notes]
                properties:
                  devices: {type: array, items: {$ref: "#/components/schemas/Device"}}
                  notes:
                    type: array
                    description: Drivers that failed, and what to install if there is no device.
                    items: {type: string}
            text/plain:
              schema: {type: string, description: A tree for a terminal.}
        default: {$ref: "#/components/responses/Problem"}
  /v1/devices/{id}:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getDevice
      tags: [Devices]
      summary: Describe a device
      responses:
        "200":
          description: The device, with its properties.
          content:
            application/json:
              schema:
                $ref: "#/components/schemas/Device"
                required: [properties]
        default: {$ref: "#/components/responses/Problem"}
  /v2:
    get:
      operationId: getServerMetadata
      tags: [Open Inference Protocol]
      summary: Give the server's name, version and extensions
      responses:
        "200": {$ref: "#/components/responses/ServerMetadata"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/health/live:
    get:
      operationId: isServerLive
      tags: [Open Inference Protocol]
      summary: Say that the server is live
      security: []
      responses:
        "200": {$ref: "#/components/responses/Readiness"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/health/ready:
    get:
      operationId: isServerReady
      tags: [Open Inference Protocol]
      summary: Say whether the server is ready; 503 if not
      security: []
      responses:
        "200": {$ref: "#/components/responses/Readiness"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/repository/index:
    post:
      operationId: listModels
      tags: [Open Inference Protocol]
      summary: List every version that the caller may call
      responses:
        "200": {$ref: "#/components/responses/ModelIndex"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/models/{name}:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: getModel
      tags: [Open Inference Protocol]
      summary: Describe a function as a model
      responses:
        "200": {$ref: "#/components/responses/ModelMetadata"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/models/{name}/ready:
    parameters:
      - $ref: "#/components/parameters/Name"
    get:
      operationId: isModelReady
      tags: [Open Inference Protocol]
      summary: Say whether it can be called
      responses:
        "200": {$ref: "#/components/responses/Readiness"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/models/{name}/infer:
    parameters:
      - $ref: "#/components/parameters/Name"
    post:
      operationId: infer
      tags: [Open Inference Protocol]
      summary: Call it
      requestBody: {$ref: "#/components/requestBodies/Inference"}
      responses:
        "200": {$ref: "#/components/responses/Inference"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/models/{name}/versions/{version}:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/Version"
    get:
      operationId: getModelVersion
      tags: [Open Inference Protocol]
      summary: Describe a function as a model
      responses:
        "200": {$ref: "#/components/responses/ModelMetadata"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/models/{name}/versions/{version}/ready:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/Version"
    get:
      operationId: isModelVersionReady
      tags: [Open Inference Protocol]
      summary: Say whether it can be called
      responses:
        "200": {$ref: "#/components/responses/Readiness"}
        default: {$ref: "#/components/responses/InferenceError"}
  /v2/models/{name}/versions/{version}/infer:
    parameters:
      - $ref: "#/components/parameters/Name"
      - $ref: "#/components/parameters/Version"
    post:
      operationId: inferVersion
      tags: [Open Inference Protocol]
      summary: Call it
      requestBody: {$ref: "#/components/requestBodies/Inference"}
      responses:
        "200": {$ref: "#/components/responses/Inference"}
        default: {$ref: "#/components/responses/InferenceError"}
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A key or an OIDC token. A server on loopback with no key set needs neither.
  headers:
    ETag:
      description: Changes with every upload to the buffer, and every execution that may write it.
      schema: {type: string}
  parameters:
    IfMatch:
      name: If-Match
      in: header
      description: An `ETag` of the buffer's contents. If they have changed since, the answer is 412.
      schema: {type: string}
    Prefer:
      name: Prefer
      in: header
      description: "`respond-async` makes it a job."
      schema: {type: string}
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: For a job. While that is kept, a repeat gives the same job, and the same key with another body or route is 422.
      schema: {type: string, minLength: 1, maxLength: 255}
    Id:
      name: id
      in: path
      required: true
      schema: {type: string}
    Name:
      name: name
      in: path
      required: true
      description: Up to 64 letters, digits, `-` and `_`. Another tenant's function is `OWNER.NAME`.
      schema: {type: string}
      example: saxpy
    Version:
      name: version
      in: path
      required: true
      schema: {type: integer, minimum: 1}
      example: 1
    Device:
      name: device
      in: query
      description: A device's id or type, a resident buffer's id, or a selector as JSON.
      schema: {type: string}
  requestBodies:
    Call:
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Call"}
          example: {args: {a: 2, x: [1, 2, 3], "y": [10, 20, 30]}}
        application/x-safetensors:
          schema:
            type: string
            format: binary
            description: Each tensor is the input of its name. `__metadata__.request` may hold the rest as JSON.
        multipart/form-data:
          schema:
            type: object
            description: "`arg.NAME` per input and param, and one part per other field."
            properties:
              args: {type: string, examples: ['{"a": 2, "x": [1, 2, 3], "y": [10, 20, 30]}']}
            additionalProperties: true
    Inference:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [inputs]
            properties:
              id: {type: string}
              parameters: {type: object, description: "The function's params, and `binary_data_output`."}
              inputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
              outputs:
                type: array
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string}
                    parameters: {type: object, properties: {binary_data: {type: boolean}}}
          example:
            parameters: {a: 2}
            inputs:
              - {name: x, datatype: FP32, shape: [3], data: [1, 2, 3]}
              - {name: "y", datatype: FP32, shape: [3], data: [10, 20, 30]}
        application/octet-stream:
          schema: {$ref: "#/components/schemas/JsonAndTensors"}
  responses:
    Function:
      description: A version.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Function"}
    Published:
      description: The version that has this content. 201 means that it is new.
      content:
        application/json:
          schema:
            type: object
            required: [name, version]
            properties:
              name: {type: string}
              version: {type: integer}
    ServerMetadata:
      description: The server.
      content:
        application/json:
          schema:
            type: object
            required: [name, version, extensions]
            properties:
              name: {type: string}
              version: {type: string}
              extensions: {type: array, items: {type: string}}
    Readiness:
      description: It is.
      content:
        application/json:
          schema:
            type: object
            properties:
              name: {type: string}
              live: {type: boolean}
              ready: {type: boolean}
    ModelIndex:
      description: One entry per version.
      content:
        application/json:
          schema:
            type: array
            items:
              type: object
              required: [name, version, state]
              additionalProperties: {type: string}
    ModelMetadata:
      description: An axis that depends on the data is -1.
      content:
        application/json:
          schema:
            type: object
            required: [name, versions, platform, inputs, outputs]
            properties:
              name: {type: string}
              versions: {type: array, items: {type: string}}
              platform: {type: string}
              inputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
              outputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
    Inference:
      description: The outputs.
      content:
        application/json:
          schema:
            type: object
            required: [model_name, model_version, outputs]
            properties:
              model_name: {type: string}
              model_version: {type: string}
              id: {type: string}
              parameters:
                type: object
                properties: {warnings: {type: string}, stopped: {type: boolean}, rounds: {type: integer}}
              outputs: {type: array, items: {$ref: "#/components/schemas/InferenceTensor"}}
        application/octet-stream:
          schema: {$ref: "#/components/schemas/JsonAndTensors"}
    InferenceError:
      description: A failure, with a problem's status, but 400 in place of 422.
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
    Result:
      description: The outputs, in the format that `Accept` asks for. The last three hold exactly one output.
      headers:
        Server-Timing: {schema: {type: string}}
        Clserve-Device:
          description: In the formats of one output.
          schema: {type: string}
        Clserve-Function-Version:
          description: Of a call, in the formats of one output.
          schema: {type: integer}
        Clserve-Rounds:
          description: The answer's `rounds`, in the formats of one output.
          schema: {type: integer}
        Clserve-Stopped:
          description: The answer's `stopped`, in the formats of one output.
          schema: {type: boolean}
        Clserve-Warning:
          description: One per warning, in the formats of one output.
          schema: {type: string}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Result"}
        application/x-safetensors:
          schema:
            type: string
            format: binary
            description: One tensor per output. `__metadata__.response` holds the rest of the answer as JSON.
        application/x-npy:
          schema: {type: string, format: binary}
        application/octet-stream:
          schema: {type: string, format: binary}
        image/png:
          schema: {type: string, format: binary}
    Accepted:
      description: Accepted as a job, and stored.
      headers:
        Location: {schema: {type: string}}
        Idempotent-Replayed: {description: "`true` if an earlier request with this `Idempotency-Key` made the job.", schema: {type: string}}
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Job"}
    Program:
      description: The program. 201 means that it is new.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Program"}
    Buffer:
      description: The buffer.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Buffer"}
    Problem:
      description: A failure. After 429 and 503 nothing ran, so they are safe to retry.
      headers:
        Retry-After:
          description: With 429 and 503, in seconds.
          schema: {type: integer}
      content:
        application/problem+json:
          schema: {$ref: "#/components/schemas/Problem"}
  schemas:
    Execution:
      type: object
      additionalProperties: false
      properties:
        label: {$ref: "#/components/schemas/Label"}
        source: {type: string, description: OpenCL C. Give this or `program`.}
        program: {type: string, description: A program's id.}
        options: {type: string, description: Build options.}
        headers: {$ref: "#/components/schemas/Headers"}
        kernel: {type: string, description: Optional when the program has one kernel.}
        args: {$ref: "#/components/schemas/Arguments"}
        global: {$ref: "#/components/schemas/Size"}
        local: {$ref: "#/components/schemas/Size"}
        offset: {$ref: "#/components/schemas/Size"}
        outputs:
          type: array
          description: By default, every buffer and image that a kernel may write, resident ones aside.
          items: {type: string}
        encoding: {type: string, enum: [nested, flat, base64], default: nested}
        device: {$ref: "#/components/schemas/Selector"}
        timeoutMs: {type: integer, format: int64, minimum: 1, description: "For the time on the device, over all rounds."}
        onTimeout: {$ref: "#/components/schemas/OnTimeout"}
        timing: {$ref: "#/components/schemas/WantsTiming"}
        let:
          type: object
          description: Names for expressions. An entry may use those before it.
          maxProperties: 1024
          additionalProperties: {oneOf: [{type: number}, {$ref: "#/components/schemas/Expression"}]}
        buffers:
          type: object
          description: Buffers that arguments refer to by name.
          additionalProperties: {$ref: "#/components/schemas/Value"}
        steps:
          type: array
          description: Replaces `kernel`, `args`, `global`, `local` and `offset`.
          minItems: 1
          items: {$ref: "#/components/schemas/Step"}
        repeat: {$ref: "#/components/schemas/Amount", description: "Rounds of all steps. By default 1, or no limit with `while`."}
        while: {type: string, description: Rounds end once this buffer's first element is zero after one. It needs a scalar type.}
        keep:
          type: array
          description: Outputs to leave on the device as resident buffers.
          items: {type: string}
        check: {type: boolean, description: "Runs it on the Oclgrind simulator, with copies of its resident buffers, and adds `findings`."}
    WantsTiming:
      type: boolean
      default: true
      description: False leaves `kernelUs` null and the steps' times out, which spares a small launch its profiling. A sweep ignores it.
    OnTimeout:
      type: string
      enum: [fail, stop]
      description: With `stop`, it succeeds after the outermost round, or the sweep's variant, in which `timeoutMs` runs out. The default is `fail`.
    Step:
      type: object
      description: >-
        A launch; `fill` with `value`; `copy` with `to`; `swap`; `for` with `to` and `steps`; or `while` with `steps`.
        Loops nest up to 16 deep.
      additionalProperties: false
      properties:
        program: {type: string}
        source: {type: string}
        options: {type: string}
        headers: {$ref: "#/components/schemas/Headers"}
        kernel: {type: string}
        args: {$ref: "#/components/schemas/Arguments"}
        global: {$ref: "#/components/schemas/Size"}
        local: {$ref: "#/components/schemas/Size"}
        offset: {$ref: "#/components/schemas/Size"}
        fill: {$ref: "#/components/schemas/Range"}
        value: {$ref: "#/components/schemas/Value"}
        copy: {$ref: "#/components/schemas/Range"}
        to:
          description: Where a copy goes, or the bound that a `for` loop stops before.
          anyOf: [{$ref: "#/components/schemas/Range"}, {$ref: "#/components/schemas/Bound"}]
        swap: {type: array, minItems: 2, maxItems: 2, items: {type: string}, description: The two names trade buffers.}
        for: {type: string, description: "The loop's variable. It counts as Python's `range(from, to, by)` does."}
        from: {$ref: "#/components/schemas/Bound", default: 0}
        by: {$ref: "#/components/schemas/Bound", default: 1}
        while: {type: string, description: "Runs `steps`, and again while this buffer's first element is not zero."}
        max: {$ref: "#/components/schemas/Amount", description: The most rounds of a `while`. Reaching it is a warning.}
        steps: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Step"}}
    Range:
      description: A buffer's name or id, or a view of one.
      oneOf:
        - type: string
        - type: object
          required: [buffer]
          additionalProperties: false
          properties:
            buffer: {type: string}
            offset: {$ref: "#/components/schemas/Amount", default: 0, description: In elements.}
            length: {$ref: "#/components/schemas/Amount", description: "In elements. By default the rest, or that of a copy's other side."}
    Expression:
      type: string
      maxLength: 1024
      description: >-
        Python's arithmetic, comparisons and logic, and `min max abs floor ceil log2 sqrt`, over `let`, defines, loop
        variables, `len(x)` and `shape(x, axis)`. `/` is exact, and `//` rounds down.
      examples: ["len(x) // 2"]
    Amount:
      oneOf: [{type: integer, format: int64, minimum: 0}, {$ref: "#/components/schemas/Expression"}]
    Bound:
      oneOf: [{type: integer, format: int64}, {$ref: "#/components/schemas/Expression"}]
    Source:
      type: string
      description: OpenCL C.
      examples: ["kernel void saxpy(float a, global const float* x, global float* y) { size_t i = get_global_id(0); y[i] += a * x[i]; }"]
    Headers:
      type: object
      description: "Text by the name that `#include` uses."
      additionalProperties: {type: string}
    Arguments:
      description: By parameter name, or by position.
      oneOf:
        - {type: object, additionalProperties: {$ref: "#/components/schemas/Value"}}
        - {type: array, items: {$ref: "#/components/schemas/Value"}}
    Size:
      description: In `global` and `local`, an expression's `/` rounds up, as in `len(x) / 64 * 64`.
      oneOf:
        - $ref: "#/components/schemas/Amount"
        - {type: array, maxItems: 3, items: {$ref: "#/components/schemas/Amount"}}
    Value:
      description: An argument. The long form covers every value but the null pointer.
      anyOf:
        - $ref: "#/components/schemas/LongValue"
        - $ref: "#/components/schemas/Data"
        - type: "null"
    Data:
      description: >-
        A number, a struct as an object of its members, or nested arrays of either. NaN, infinities and integers
        beyond 2^53 are written as strings. A scalar, a vector and a `fill` value may hold expressions.
      type: [number, string, boolean, object, array]
      items: {$ref: "#/components/schemas/Data"}
      additionalProperties: {$ref: "#/components/schemas/Data"}
    LongValue:
      type: object
      additionalProperties: false
      properties:
        data: {$ref: "#/components/schemas/Data"}
        base64: {type: string, contentEncoding: base64}
        dtype: {type: string, description: "A `DType`, or another spelling of it by NumPy or OpenCL C, such as `<f4` or `double`."}
        shape: {type: array, description: "Counts scalars, as NumPy does.", items: {$ref: "#/components/schemas/Amount"}}
        length: {$ref: "#/components/schemas/Amount", description: In elements of the parameter's type.}
        bytes: {$ref: "#/components/schemas/Amount"}
        offset: {$ref: "#/components/schemas/Amount", description: "With `buffer`, makes a kernel's argument a view that starts at this element."}
        buffer: {type: string, description: "A name from `buffers`, or a resident buffer's id."}
        order: {type: string, description: "An image's channel order, such as `RGBA`."}
        channelType: {type: string, description: "An image's channel type, such as `UNORM_INT8`."}
        normalized: {type: boolean, default: false}
        addressing: {type: string, enum: [none, clamp_to_edge, clamp, repeat, mirrored_repeat], default: clamp_to_edge}
        filter: {type: string, enum: [nearest, linear], default: nearest}
    DType:
      type: string
      enum: [int8, uint8, int16, uint16, int32, uint32, int64, uint64, float16, bfloat16, float32, float64, bool]
    Shape:
      type: array
      description: Counts scalars, as NumPy does.
      items: {type: integer, format: int64, minimum: 0}
    Selector:
      description: A device's id or type, a resident buffer's id, or conditions.
      oneOf:
        - type: string
        - $ref: "#/components/schemas/SelectorFields"
    SelectorFields:
      type: object
      additionalProperties: false
      properties:
        type: {type: string, enum: [gpu, accelerator, cpu, custom]}
        platform: {type: [integer, string], description: "An index, or part of the name."}
        name: {type: string, description: Part of the name.}
        minVersion: {type: string}
        minPlatformVersion: {type: string}
        extensions: {type: array, items: {type: string}}
        minMemoryBytes: {type: integer, format: int64}
        index: {type: integer, format: int64, minimum: 0, description: "Picks among the matches, and wraps around."}
    Output:
      description: Has `data`, `base64`, or the id of a kept `buffer`. It can be sent back as an argument.
      $ref: "#/components/schemas/LongValue"
      properties:
        dtype: {$ref: "#/components/schemas/DType"}
      anyOf:
        - required: [dtype, shape]
        - required: [buffer]
    Result:
      type: object
      required: [outputs, device, program, cache, stdout, warnings, timing]
      properties:
        outputs: {type: object, additionalProperties: {$ref: "#/components/schemas/Output"}}
        device: {type: string}
        program: {type: [string, "null"], description: The first launch's program.}
        cache: {type: string, enum: [hit, disk, miss]}
        stdout: {type: string, description: This execution's `printf` text.}
        warnings: {type: array, items: {type: string}}
        findings: {type: array, description: Only for a check., items: {$ref: "#/components/schemas/Finding"}}
        rounds: {type: integer, format: int64, description: "The rounds of `repeat` or `while`, or without those, of the last outermost loop."}
        stopped: {type: boolean, enum: [true], description: "Only if it left out rounds or steps, because it was stopped."}
        function: {type: string, description: Only for a call.}
        version: {type: integer, description: The version that the call ran.}
        timing:
          type: object
          required: [queueUs, buildUs, uploadUs, kernelUs, downloadUs, totalUs]
          properties:
            queueUs: {$ref: "#/components/schemas/Count"}
            buildUs: {$ref: "#/components/schemas/Count"}
            uploadUs: {$ref: "#/components/schemas/Count"}
            kernelUs: {oneOf: [{$ref: "#/components/schemas/Count"}, {type: "null"}], description: Null with `timing` false.}
            downloadUs: {$ref: "#/components/schemas/Count"}
            totalUs: {$ref: "#/components/schemas/Count"}
            steps: {type: array, items: {$ref: "#/components/schemas/StepTime"}}
    StepTime:
      type: object
      description: A step's time over all rounds. A loop's is that of its steps.
      required: [kernelUs]
      properties:
        kernelUs: {$ref: "#/components/schemas/Count"}
        rounds: {$ref: "#/components/schemas/Count", description: A loop's rounds in all.}
        steps: {type: array, items: {$ref: "#/components/schemas/StepTime"}}
    FunctionDefinition:
      type: object
      required: [execution]
      additionalProperties: false
      properties:
        description: {type: string}
        inputs:
          type: object
          description: The arguments, or a pipeline's buffers, that callers send.
          additionalProperties: {$ref: "#/components/schemas/FunctionTensor"}
        params: {$ref: "#/components/schemas/Params"}
        require: {type: array, description: Expressions that must hold for a call., items: {type: string}}
        share: {type: array, description: "The tenants that may call it too, or `*`.", items: {type: string}}
        execution: {$ref: "#/components/schemas/Execution"}
        files: {type: object, description: "By argument, the file with its constant data.", additionalProperties: {type: string}}
        format: {type: integer, const: 1}
        version: {type: integer, minimum: 1, description: Counts only in a file of the folder.}
    FunctionTensor:
      type: object
      additionalProperties: false
      properties:
        dtype: {$ref: "#/components/schemas/DType"}
        shape: {type: array, description: An input's axis is a number or a name. An output's may be any expression., items: {type: [integer, string]}}
        description: {type: string}
    Params:
      type: object
      description: Numbers that callers may send, each with its default, or null if they must.
      additionalProperties: {type: [number, "null"]}
    Function:
      type: object
      required: [name, version, versions, description, inputs, params, outputs, require]
      properties:
        name: {type: string}
        version: {type: integer}
        versions: {type: array, items: {type: integer}}
        description: {type: string}
        inputs: {type: object, additionalProperties: {$ref: "#/components/schemas/FunctionTensor"}}
        params: {$ref: "#/components/schemas/Params"}
        outputs: {type: object, additionalProperties: {$ref: "#/components/schemas/FunctionTensor"}}
        require: {type: array, items: {type: string}}
        share: {type: array, description: "Only for its owner, and not in a list.", items: {type: string}}
        execution: {type: object, description: "Likewise. As it was published, without the data that came in files."}
    Call:
      type: object
      additionalProperties: false
      properties:
        label: {$ref: "#/components/schemas/Label"}
        args: {type: object, description: Inputs and params., additionalProperties: {$ref: "#/components/schemas/Value"}}
        outputs: {type: array, description: Some of the function's outputs., items: {type: string}}
        keep: {type: array, items: {type: string}}
        encoding: {type: string, enum: [nested, flat, base64]}
        device: {$ref: "#/components/schemas/Selector"}
        timeoutMs: {type: integer, format: int64, minimum: 1}
        onTimeout: {$ref: "#/components/schemas/OnTimeout"}
        timing: {$ref: "#/components/schemas/WantsTiming"}
    InferenceTensor:
      type: object
      required: [name, datatype, shape]
      properties:
        name: {type: string}
        datatype: {type: string, enum: [BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64, FP16, BF16, FP32, FP64]}
        shape: {type: array, items: {type: integer, format: int64}}
        parameters: {type: object, properties: {binary_data_size: {type: integer, format: int64}}}
        data: {$ref: "#/components/schemas/Data"}
    JsonAndTensors:
      type: string
      format: binary
      description: The JSON, as long as the header `Inference-Header-Content-Length` says, and then the bytes of each tensor that has a `binary_data_size`.
    Finding:
      type: object
      required: [kind, file, line, column, message, count]
      properties:
        kind:
          type: string
          enum: [invalid-read, invalid-write, data-race, barrier-divergence, async-copy-divergence, array-bounds, misaligned-access, simulator-error, other]
        kernel: {type: [string, "null"], description: The kernel that was running.}
        file: {type: string, description: "`source`, or a header's name."}
        line: {type: integer, description: 0 if it is not known.}
        column: {type: integer}
        message: {type: string, description: Describes the first case.}
        count: {type: integer, format: int64, minimum: 1, description: How often it happened there.}
    Sweep:
      type: object
      description: With neither `vary` nor `variants`, it is a benchmark.
      required: [execution]
      additionalProperties: false
      properties:
        label: {$ref: "#/components/schemas/Label"}
        execution: {$ref: "#/components/schemas/Execution"}
        vary:
          type: object
          description: A cross product.
          additionalProperties: false
          properties:
            defines: {type: object, additionalProperties: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Define"}}}
            args:
              type: object
              description: Scalar arguments by name.
              additionalProperties: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Value"}}
            local: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Size"}}
            device: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Selector"}}
        variants: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Variant"}}
        where:
          type: array
          description: Expressions over varied defines and arguments, `-D` options, `let` and the sizes of data. A point is valid if all hold.
          maxItems: 256
          items: {type: string}
        search:
          type: object
          description: Which valid points run. Without it, all do.
          additionalProperties: false
          properties:
            strategy: {type: string, enum: [exhaustive, random, guided], default: guided}
            maxVariants: {type: integer, minimum: 1, description: "At most, and by default, `clserve.limits.variants`."}
            maxMs: {type: integer, format: int64, minimum: 1, description: After this no further variant starts.}
            seed: {type: integer, format: int64, minimum: 0, default: 0}
        runs: {type: integer, minimum: 1, default: 10, description: "Timed runs of each variant, after one to warm up."}
        expect:
          type: object
          description: The outputs to compare, with their right values.
          additionalProperties: {$ref: "#/components/schemas/Value"}
        tolerance:
          type: object
          description: A float passes when |got − want| ≤ absolute + relative·|want|. The defaults suit its dtype. Integers are exact.
          additionalProperties: false
          properties:
            relative: {type: number, minimum: 0}
            absolute: {type: number, minimum: 0}
    Define: {type: [number, string, boolean, "null"], description: "`null` leaves the macro undefined."}
    Variant:
      type: object
      description: Merged over the execution.
      additionalProperties: false
      properties:
        defines: {type: object, additionalProperties: {$ref: "#/components/schemas/Define"}}
        global: {$ref: "#/components/schemas/Size"}
        local: {$ref: "#/components/schemas/Size"}
        args: {$ref: "#/components/schemas/Arguments"}
        device: {$ref: "#/components/schemas/Selector"}
    SweepReport:
      type: object
      required: [best, reference, referenceIndex, space, results, warnings, totalUs]
      properties:
        best:
          description: The first result, if it is `ok`.
          oneOf: [{$ref: "#/components/schemas/VariantResult"}, {type: "null"}]
        reference:
          type: [string, "null"]
          description: "What the outputs were compared with; `variant` is the output of a majority. Null if nothing ran, or no output has a majority."
          enum: [expect, execution, variant, null]
        referenceIndex: {type: [integer, "null"], format: int64, description: The index of the variant that is the reference.}
        space:
          type: object
          required: [points, valid, tried]
          properties:
            points: {$ref: "#/components/schemas/Count"}
            valid: {type: [integer, "null"], format: int64, description: "The points that keep `where`. Null if they were sampled, not counted."}
            tried: {$ref: "#/components/schemas/Count"}
        stopped: {type: boolean, enum: [true], description: "Only if it left out variants, because it was stopped."}
        rounds: {type: integer, description: "With `stopped`: the variants that it tried."}
        results:
          type: array
          description: "`ok` by median time, then `unverified`, then `wrong`, then `failed`."
          items: {$ref: "#/components/schemas/VariantResult"}
        warnings: {type: array, items: {type: string}}
        totalUs: {$ref: "#/components/schemas/Count"}
    VariantResult:
      type: object
      required: [index, variant, status, device, program, kernelUs, maxError, mismatch, error]
      properties:
        index: {type: integer, format: int64, description: "Its place in `variants`, or in the cross product, whose last axis changes fastest."}
        variant: {$ref: "#/components/schemas/Variant"}
        status: {type: string, enum: [ok, unverified, wrong, failed], description: "`unverified` ran, but has not been compared with a reference."}
        device: {type: [string, "null"]}
        program: {type: [string, "null"], description: The id of its program with its defines.}
        kernelUs:
          type: [object, "null"]
          description: The device's own times. Null if it failed.
          required: [min, median, max]
          properties:
            min: {type: number}
            median: {type: number}
            max: {type: number}
        maxError: {type: [number, string, "null"], description: "The largest |got − want|. `Infinity` if only one of two values is finite."}
        mismatch: {type: [string, "null"], description: Why it is wrong.}
        execution: {type: object, description: "Only in the best: the fields that run it, when they replace those of the request's execution."}
        error: {oneOf: [{$ref: "#/components/schemas/Problem"}, {type: "null"}]}
    Count: {type: integer, format: int64, minimum: 0}
    Program:
      type: object
      required: [id, options, createdAt, log, diagnostics, kernels, builds]
      properties:
        id: {type: string, pattern: "^[0-9a-f]{64}$"}
        options: {type: string}
        createdAt: {type: string, format: date-time}
        log: {type: string}
        diagnostics: {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
        kernels: {type: array, items: {$ref: "#/components/schemas/Kernel"}}
        builds:
          type: array
          items:
            type: object
            required: [device, name, driver, binaryBytes]
            properties:
              device: {type: string}
              name: {type: string}
              driver: {type: string}
              binaryBytes: {$ref: "#/components/schemas/Count"}
    Kernel:
      type: object
      required: [name, params, workGroupSize, preferredWorkGroupSizeMultiple, requiredWorkGroupSize, localMemoryBytes, privateMemoryBytes]
      properties:
        name: {type: string}
        params:
          type: array
          items:
            type: object
            required: [name, type, declaredType, size, space, const, dtype, width]
            properties:
              name: {type: string}
              type: {type: string, description: With typedefs resolved.}
              declaredType: {type: string}
              size: {type: integer, format: int64, description: "The bytes of one element, or 0 if it has no size."}
              space: {type: string, enum: [private, global, constant, local]}
              const: {type: boolean}
              dtype: {oneOf: [{$ref: "#/components/schemas/DType"}, {type: "null"}]}
              width: {type: integer}
              members: {$ref: "#/components/schemas/Members"}
        workGroupSize: {$ref: "#/components/schemas/Count"}
        preferredWorkGroupSizeMultiple: {$ref: "#/components/schemas/Count"}
        requiredWorkGroupSize: {type: [array, "null"], items: {type: integer}}
        localMemoryBytes: {$ref: "#/components/schemas/Count"}
        privateMemoryBytes: {$ref: "#/components/schemas/Count"}
    Members:
      description: Present for a struct, a union or an array's row, and empty if they could not be learned.
      type: array
      items:
        type: object
        required: [name, type, offset, size, shape, dtype, width]
        properties:
          name: {type: string, description: Empty for a row's one member.}
          type: {type: string, description: "With typedefs resolved, and without an array's dimensions."}
          offset: {type: integer, format: int64, description: In bytes from the start of the struct that has it.}
          size: {type: integer, format: int64, description: The bytes of one element.}
          shape: {type: array, items: {type: integer, format: int64}, description: "An array's dimensions, or empty."}
          dtype: {oneOf: [{$ref: "#/components/schemas/DType"}, {type: "null"}]}
          width: {type: integer}
          members: {$ref: "#/components/schemas/Members"}
    Diagnostic:
      type: object
      required: [file, line, column, severity, message]
      properties:
        file: {type: string, description: "`source`, `options`, or a header's name."}
        line: {type: integer}
        column: {type: integer}
        severity: {type: string, enum: [error, warning, note]}
        message: {type: string}
    Buffer:
      type: object
      required: [id, device, bytes, dtype, shape, restorable, expiresAt]
      properties:
        id: {type: string}
        device: {type: string}
        bytes: {$ref: "#/components/schemas/Count"}
        dtype: {oneOf: [{$ref: "#/components/schemas/DType"}, {type: "null"}]}
        shape: {oneOf: [{$ref: "#/components/schemas/Shape"}, {type: "null"}]}
        restorable: {type: boolean, description: Whether it would come back after a crash.}
        expiresAt: {type: string, format: date-time}
        warnings: {type: array, items: {type: string}, description: Only in the answer that creates it.}
    Job:
      type: object
      required: [id, state, progress, error, createdAt, kind, label, startedAt, endedAt, stopRequested, stored]
      properties:
        id: {type: string}
        state: {type: string, enum: [queued, running, succeeded, failed, cancelled]}
        progress:
          type: object
          description: In steps over all rounds, or in a sweep's variants.
          required: [done, total]
          properties:
            done: {$ref: "#/components/schemas/Count"}
            total: {$ref: "#/components/schemas/Count"}
        error: {oneOf: [{$ref: "#/components/schemas/Problem"}, {type: "null"}]}
        kind: {type: string, enum: [execution, pipeline, check, sweep, call], description: "A pipeline has `steps`, `repeat` or `while`."}
        label: {type: [string, "null"]}
        createdAt: {type: string, format: date-time}
        startedAt: {type: [string, "null"], format: date-time}
        endedAt: {type: [string, "null"], format: date-time}
        stopRequested: {type: boolean}
        stored: {type: boolean, description: "False if the server could not write the job, or its result, to its data folder."}
    Label:
      type: string
      maxLength: 1024
      description: Any text, which a job's description repeats.
    Context:
      type: object
      required: [id, device, createdAt, timeoutMs, memoryBytes, batches]
      properties:
        id: {type: string}
        device: {type: string}
        createdAt: {type: string, format: date-time}
        timeoutMs: {$ref: "#/components/schemas/Count"}
        memoryBytes: {$ref: "#/components/schemas/Count"}
        batches: {$ref: "#/components/schemas/Count"}
    ContextDevice:
      type: object
      required: [id, info, imageFormats]
      properties:
        id: {type: string}
        info: {type: object, additionalProperties: {type: string}, description: "The driver's bytes in hexadecimal, by `cl_device_info` in decimal."}
        imageFormats:
          type: array
          items:
            type: object
            required: [type, flags, formats]
            properties:
              type: {type: integer}
              flags: {type: integer}
              formats: {type: array, description: Each is an order and a channel type., items: {type: array, items: {type: integer}}}
    ContextKernel:
      type: object
      required: [name, attributes, workGroupSize, compileWorkGroupSize, localMemSize, preferredWorkGroupSizeMultiple, privateMemSize, args]
      properties:
        name: {type: string}
        attributes: {type: string}
        workGroupSize: {$ref: "#/components/schemas/Count"}
        compileWorkGroupSize: {type: array, items: {$ref: "#/components/schemas/Count"}}
        localMemSize: {$ref: "#/components/schemas/Count"}
        preferredWorkGroupSizeMultiple: {$ref: "#/components/schemas/Count"}
        privateMemSize: {$ref: "#/components/schemas/Count"}
        args:
          type: array
          items:
            type: object
            required: [name, typeName, addressQualifier, accessQualifier, typeQualifier, kind]
            properties:
              name: {type: string}
              typeName: {type: string}
              addressQualifier: {type: integer}
              accessQualifier: {type: integer}
              typeQualifier: {type: integer}
              kind: {type: string, enum: [buffer, image, sampler, local, value]}
              size: {type: integer, description: "That of a value, if it is known."}
    Platform:
      type: object
      required: [index, name, vendor, profile, version, extensions, hostTimerResolution, devices]
      properties:
        index: {type: integer}
        name: {type: string}
        vendor: {type: string}
        profile: {type: string}
        version: {type: string}
        extensions: {type: array, items: {type: string}}
        hostTimerResolution: {type: [integer, "null"], description: In nanoseconds.}
        devices: {type: array, items: {type: string}}
    Device:
      type: object
      required: [id, type, name, platform, version, usable, reason]
      properties:
        id: {type: string, examples: [gpu-0]}
        type: {type: string, enum: [gpu, accelerator, cpu, custom]}
        name: {type: string}
        platform: {type: integer}
        version: {type: string}
        usable: {type: boolean}
        reason: {type: [string, "null"], description: Why it is not usable.}
        uuid: {type: [string, "null"]}
        extensions: {type: array, items: {type: string}}
        properties:
          type: object
          description: By OpenCL's names, in lower case and without `CL_DEVICE_`. Null where the device lacks one.
          additionalProperties: {type: [string, integer, boolean, array, "null"]}
    Problem:
      type: object
      description: RFC 9457.
      required: [type, title, status, code, detail]
      properties:
        type: {type: string}
        title: {type: string}
        status: {type: integer}
        requestId:
          type: string
          description: Names the request in the server's log. Every answer has it as the header `X-Request-Id`.
        code:
          type: string
          enum:
            - invalid-request
            - unauthorized
            - forbidden
            - forbidden-origin
            - function-not-found
            - functions-read-only
            - program-not-found
            - buffer-not-found
            - job-not-found
            - device-not-found
            - platform-not-found
            - route-not-found
            - method-not-allowed
            - unsupported-format
            - request-timeout
            - job-not-finished
            - buffer-lost
            - job-lost
            - context-not-found
            - context-lost
            - out-of-sequence
            - precondition-failed
            - too-large
            - quota-exceeded
            - range-not-satisfiable
            - build-failed
            - invalid-argument
            - kernel-not-found
            - invalid-work-size
            - no-matching-device
            - kernel-crashed
            - kernel-timeout
            - build-timeout
            - check-unavailable
            - server-crashed
            - idempotency-key-reused
            - outcome-unknown
            - overloaded
            - internal-error
            - device-unavailable
            - replica-unavailable
        detail: {type: string}
        field: {type: string}
        argument: {type: string}
        file: {type: string, description: "A file that a function names, and that its form lacks."}
        step: {type: integer, description: The index of the pipeline's step at fault.}
        stepPath: {type: array, items: {type: integer}, description: "That index, and then the step's index in each loop that leads to it."}
        variables: {type: object, additionalProperties: {type: integer, format: int64}, description: The loop variables in the round that failed.}
        rounds: {type: integer, format: int64, description: The whole rounds that a time-out has left in resident buffers.}
        log: {type: string}
        diagnostics: {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
        findings: {type: array, description: What a check found before it ended., items: {$ref: "#/components/schemas/Finding"}}
