-- For wrk: posts one body, and counts the replies that hold the expected text and those that do not.

local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  wrk.method, wrk.body, expected = "POST", args[1], args[2]
  right, wrong = 0, 0
end

function response(status, _, body)
  if status == 200 and body:find(expected, 1, true) then
    right = right + 1
  else
    wrong = wrong + 1
  end
end

function done(summary)
  local errors = summary.errors
  local right, wrong = 0, errors.connect + errors.read + errors.write
  for _, thread in ipairs(threads) do
    right, wrong = right + thread:get("right"), wrong + thread:get("wrong")
  end
  local form = '{"right":%d,"wrong":%d,"seconds":%f,"cpu":%f}'
  print(form:format(right, wrong, summary.duration / 1e6, os.clock()))
end
