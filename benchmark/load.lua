-- Has wrk send one request over and over, and check every answer.
-- Arguments: the body's file, its type, a file with bytes that each answer must hold, the number of
-- clients, and keys, which the threads take in turn.
-- luacheck: globals wrk setup init response done index expected clients wrong example
local threads = {}

local function read(path)
  local file = assert(io.open(path, "rb"))
  local content = file:read("*a")
  file:close()
  return content
end

function setup(thread)
  thread:set("index", #threads)
  table.insert(threads, thread)
end

function init(args)
  wrk.method = "POST"
  wrk.body = read(args[1])
  wrk.headers["Content-Type"] = args[2]
  wrk.headers["Authorization"] = "Bearer " .. args[5 + index % (#args - 4)]
  expected = read(args[3])
  clients = tonumber(args[4])
  wrong = 0
end

-- wrk stops a call's clock before it calls this.
function response(status, _, body)
  if status ~= 200 or not body:find(expected, 1, true) then
    wrong = wrong + 1
    example = status .. " " .. body:sub(1, 300):gsub("[^ -~]", ".")
  end
end

-- For each call that took several times a client's mean interval, wrk adds calls as if they were
-- held back: one for each interval less. This takes them out again, so that the percentiles are of
-- real calls, as the peer's and the floors' are.
local function percentiles(summary, latency, clients)
  local each = math.floor(summary.requests / clients)
  local interval = each > 0 and math.floor(summary.duration / each) or math.huge
  local values, counts, calls = {}, {}, {}
  for i = 1, #latency do
    local micros, count = latency(i)
    values[i], counts[micros] = micros, count
  end
  for _, micros in ipairs(values) do
    local added = micros > interval and counts[micros + interval] or 0
    for _ = 1, counts[micros] - added do table.insert(calls, micros) end
  end
  assert(#calls == summary.requests, "this version of wrk counts latencies in another way")
  return calls[math.floor(#calls / 2) + 1], calls[math.floor(#calls * 0.99) + 1]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  local cause = "socket errors or time-outs"
  for _, thread in ipairs(threads) do
    failed = failed + thread:get("wrong")
    cause = thread:get("example") or cause
  end
  if failed > 0 or summary.requests == 0 then
    io.stderr:write(("%d failures in %d answers: %s\n"):format(failed, summary.requests, cause))
    os.exit(1)
  end
  print(('{"calls": %d, "per_second": %f, "median_us": %d, "p99_us": %d}'):format(
    summary.requests, summary.requests * 1e6 / summary.duration,
    percentiles(summary, latency, threads[1]:get("clients"))))
end
