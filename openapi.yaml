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
                request: {type: string}
                source: {type: string}
                global: {type: string, examples: ["64,64"]}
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
                request: {type: string}
                source: {type: string}
                vary: {type: string}
              additionalProperties: true
      responses:
        "200":
          description: The variants, fastest correct one first.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/SweepReport"}
        "202": {$ref: "#/components/responses/Accepted"}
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
          multipart/form-data:
            schema:
              type: object
              description: The same fields, with `header.NAME` per header.
              properties:
                source: {type: string}
                options: {type: string}
                device: {type: string}
              additionalProperties: true
          text/plain:
            schema: {type: string, description: The source alone.}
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
          application/octet-stream:
            schema: {type: string, format: binary}
          application/x-npy:
            schema: {type: string, format: binary}
          application/json:
            schema: {$ref: "#/components/schemas/LongValue"}
            example: {dtype: float32, data: [1, 2, 3]}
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
          description: One range of bytes. It applies to `application/octet-stream` only.
          schema: {type: string, examples: [bytes=0-1023]}
      responses:
        "200":
          description: The contents.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
            application/x-npy:
              schema: {type: string, format: binary}
            application/json:
              schema: {$ref: "#/components/schemas/Output"}
        "206":
          description: The range.
          content:
            application/octet-stream:
              schema: {type: string, format: binary}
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
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "204": {description: Written.}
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
  /v1/jobs/{id}/result:
    parameters:
      - $ref: "#/components/parameters/Id"
    get:
      operationId: getJobResult
      tags: [Jobs]
      summary: Get what the direct call would have given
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
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: A key or an OIDC token. A server on loopback with no key set needs neither.
  parameters:
    Prefer:
      name: Prefer
      in: header
      description: "`respond-async` makes it a job."
      schema: {type: string}
    Id:
      name: id
      in: path
      required: true
      schema: {type: string}
    Device:
      name: device
      in: query
      description: A device's id or type, a resident buffer's id, or a selector as JSON.
      schema: {type: string}
  responses:
    Result:
      description: The outputs, in the format that `Accept` asks for. The last three hold exactly one output.
      headers:
        Server-Timing: {schema: {type: string}}
        Clserve-Device:
          description: In the formats of one output.
          schema: {type: string}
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
      description: Accepted as a job.
      headers:
        Location: {schema: {type: string}}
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
        buffers:
          type: object
          description: Buffers that arguments refer to by name.
          additionalProperties: {$ref: "#/components/schemas/Value"}
        steps:
          type: array
          description: Replaces `kernel`, `args`, `global`, `local` and `offset`.
          minItems: 1
          items: {$ref: "#/components/schemas/Step"}
        repeat: {type: integer, format: int64, minimum: 0, description: "Rounds of all steps. By default 1, or no limit with `while`."}
        while: {type: string, description: Rounds end once this buffer's first element is zero after one. It needs a scalar type.}
        keep:
          type: array
          description: Outputs to leave on the device as resident buffers.
          items: {type: string}
        check: {type: boolean, description: "Runs it on the Oclgrind simulator, with copies of its resident buffers, and adds `findings`."}
    Step:
      type: object
      description: A launch, or `fill` with `value`.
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
        fill: {type: string, description: A buffer's name or id.}
        value: {$ref: "#/components/schemas/Value"}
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
      description: In a sweep, a size may also be text, such as `TILE` or `1024 / TILE * 4`. It names defines, and `/` rounds up.
      oneOf:
        - {type: integer, format: int64, minimum: 0}
        - {type: string}
        - {type: array, maxItems: 3, items: {type: [integer, string], format: int64, minimum: 0}}
    Value:
      description: An argument. The long form covers every value but the null pointer.
      oneOf:
        - $ref: "#/components/schemas/LongValue"
        - $ref: "#/components/schemas/Data"
        - type: "null"
    Data:
      description: A number, or nested arrays of them. NaN, infinities and integers beyond 2^53 are written as strings.
      type: [number, string, boolean, array]
      items: {$ref: "#/components/schemas/Data"}
    LongValue:
      type: object
      additionalProperties: false
      properties:
        data: {$ref: "#/components/schemas/Data"}
        base64: {type: string, contentEncoding: base64}
        dtype: {$ref: "#/components/schemas/DType"}
        shape: {$ref: "#/components/schemas/Shape"}
        length: {type: integer, format: int64, minimum: 0, description: In elements of the parameter's type.}
        bytes: {type: integer, format: int64, minimum: 0}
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
        rounds: {type: integer, format: int64}
        timing:
          type: object
          required: [queueUs, buildUs, uploadUs, kernelUs, downloadUs, totalUs]
          properties:
            queueUs: {$ref: "#/components/schemas/Count"}
            buildUs: {$ref: "#/components/schemas/Count"}
            uploadUs: {$ref: "#/components/schemas/Count"}
            kernelUs: {$ref: "#/components/schemas/Count"}
            downloadUs: {$ref: "#/components/schemas/Count"}
            totalUs: {$ref: "#/components/schemas/Count"}
            steps:
              type: array
              items:
                type: object
                required: [kernelUs]
                properties:
                  kernelUs: {$ref: "#/components/schemas/Count"}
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
        execution: {$ref: "#/components/schemas/Execution"}
        vary:
          type: object
          description: A cross product.
          additionalProperties: false
          properties:
            defines: {type: object, additionalProperties: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Define"}}}
            local: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Size"}}
            device: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Selector"}}
        variants: {type: array, minItems: 1, items: {$ref: "#/components/schemas/Variant"}}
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
      required: [best, reference, referenceIndex, results, warnings, totalUs]
      properties:
        best:
          description: The first result, if it is `ok`.
          oneOf: [{$ref: "#/components/schemas/VariantResult"}, {type: "null"}]
        reference:
          type: [string, "null"]
          description: What the outputs were compared with. Null if nothing ran.
          enum: [expect, execution, variant, null]
        referenceIndex: {type: [integer, "null"], description: The index of the variant that is the reference.}
        results:
          type: array
          description: "`ok` by median time, then `wrong`, then `failed`."
          items: {$ref: "#/components/schemas/VariantResult"}
        warnings: {type: array, items: {type: string}}
        totalUs: {$ref: "#/components/schemas/Count"}
    VariantResult:
      type: object
      required: [index, variant, status, device, program, kernelUs, maxError, mismatch, error]
      properties:
        index: {type: integer, description: "Its place in `variants`, or in the cross product, whose last axis changes fastest."}
        variant: {$ref: "#/components/schemas/Variant"}
        status: {type: string, enum: [ok, wrong, failed]}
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
        workGroupSize: {$ref: "#/components/schemas/Count"}
        preferredWorkGroupSizeMultiple: {$ref: "#/components/schemas/Count"}
        requiredWorkGroupSize: {type: [array, "null"], items: {type: integer}}
        localMemoryBytes: {$ref: "#/components/schemas/Count"}
        privateMemoryBytes: {$ref: "#/components/schemas/Count"}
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
    Job:
      type: object
      required: [id, state, progress, error, createdAt]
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
        createdAt: {type: string, format: date-time}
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
            - forbidden-origin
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
            - outcome-unknown
            - overloaded
            - internal-error
            - device-unavailable
            - replica-unavailable
        detail: {type: string}
        field: {type: string}
        argument: {type: string}
        step: {type: integer, description: The index of the pipeline's step at fault.}
        log: {type: string}
        diagnostics: {type: array, items: {$ref: "#/components/schemas/Diagnostic"}}
        findings: {type: array, description: What a check found before it ended., items: {$ref: "#/components/schemas/Finding"}}
