-- Requests for wrk. Arguments: the kind of work, a number that it needs, a unique word, then keys.
local kind, size, word, keys, count = nil, nil, nil, {}, 0

function init(args)
  kind, size, word = args[1], tonumber(args[2]), args[3]
  for i = 4, #args do keys[#keys + 1] = {["Authorization"] = "Bearer " .. args[i]} end
end

-- Every assertion is new, ten to a subject, so none is merely reinforced.
local function assertion()
  count = count + 1
  return string.format(
    '{"subject":"item:%s-%d","predicate":"note%d","value":"seen at stall %d","confidence":0.9}',
    word, math.floor(count / 10), count % 10, count)
end

function request()
  local headers = keys[math.random(#keys)]
  if kind == "write" then
    return wrk.format("POST", "/v1/assertions", headers, assertion())
  elseif kind == "batch" then
    local items = {}
    for i = 1, size do items[i] = assertion() end
    return wrk.format(
      "POST", "/v1/assertions/batch", headers, '{"items":[' .. table.concat(items, ",") .. "]}")
  elseif kind == "calibration" then
    return wrk.format("GET", "/v1/calibration?question=q" .. math.random(0, 9), headers)
  end
  local path = "/v1/assertions?subject=item:" .. math.random(0, size - 1)
  return wrk.format("GET", kind == "past" and path .. "&as_of_position=" .. word or path, headers)
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format("RESULT %f %f %f %d\n",
    summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1000, latency:percentile(99) / 1000,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
