-- Conversations and a model for the tests.
local t = require("harness")

local M = {}

M.REQUEST = "Make the importer accept dates without a year"

function M.listing(step, lines)
  local rows = {}
  for row = 1, lines or 150 do
    rows[row] = ("local field_%d_%d = parse(record, %d) -- column %d"):format(step, row, row * 7, row)
  end
  return table.concat(rows, "\n")
end

---An `openai` history in which a model reads `steps` files.
function M.history(steps, request)
  local messages = { { role = "system", content = "Be exact." }, { role = "user", content = request or M.REQUEST } }
  for step = 1, steps do
    local read = { name = "read", arguments = vim.json.encode({ path = ("src/part%d.lua"):format(step) }) }
    vim.list_extend(messages, {
      { role = "assistant", tool_calls = { { id = "call" .. step, type = "function", ["function"] = read } } },
      { role = "tool", tool_call_id = "call" .. step, content = M.listing(step) },
    })
  end
  table.insert(messages, { role = "assistant", content = "The parser is in src/part1.lua." })
  return messages
end

---Hands over a history from two hours ago, of some 25,000 tokens, and waits for the meter to show it.
function M.chat(options)
  options = options or {}
  local name = options.name or "chat"
  local chat = require("compaction").conversation({ name = name })
  chat:request("conversation/update", { contextWindow = options.window or 40000, autoCompact = false })
  local messages = M.history(10, options.request)
  chat:sync(messages, { timestamp = (os.time() - (options.age or 7200)) * 1000 })
  t.request("conversation/usage", { conversation = name })
  return t.usage(function(usage)
    return usage.conversation == name and usage.usedTokens > 10000
  end), chat
end

---Writes a pi transcript for the current folder. Each call of the result adds a turn that reports `tokens`,
---and waits for the meter unless that shows another conversation.
function M.transcript()
  local cwd = vim.fn.getcwd()
  local folder = ("%s/.pi/agent/sessions/--%s--"):format(vim.env.HOME, (cwd:sub(2):gsub("/", "-")))
  local id = ("0a1b2c3d-0000-4000-8000-%012d"):format(vim.uv.hrtime() % 1e12)
  local path, entries = ("%s/2026-01-01T00-00-00-000Z_%s.jsonl"):format(folder, id), 0
  local function write(record)
    record.timestamp = os.date("!%Y-%m-%dT%H:%M:%S.000Z")
    vim.fn.writefile({ vim.json.encode(record) }, path, "a")
  end
  local function add(message)
    entries, message.timestamp = entries + 1, os.time() * 1000
    local parent = entries > 1 and ("%08x"):format(entries - 1) or vim.NIL
    write({ type = "message", id = ("%08x"):format(entries), parentId = parent, message = message })
  end
  local function reply(block, tokens)
    local usage = { input = tokens, output = 0, cacheRead = 0, cacheWrite = 0, totalTokens = tokens }
    local stop = block.type == "text" and "stop" or "toolUse"
    add({ role = "assistant", content = { block }, model = "claude-sonnet-4-5", usage = usage, stopReason = stop })
  end
  vim.fn.mkdir(folder, "p")
  write({ type = "session", version = 3, id = id, cwd = cwd })
  return function(tokens, request, is_hidden)
    local call = "call" .. entries
    local output = { { type = "text", text = M.listing(entries, 1500) } }
    add({ role = "user", content = { { type = "text", text = request or M.REQUEST } } })
    reply({ type = "toolCall", id = call, name = "read", arguments = { path = "src/import.lua" } }, 0)
    add({ role = "toolResult", toolCallId = call, toolName = "read", content = output, isError = false })
    reply({ type = "text", text = "I have read the importer." }, tokens)
    t.usage(function(usage)
      return is_hidden or usage.usedTokens == tokens
    end)
  end,
    path
end

---A model on loopback that takes requests and never answers. Returns the options that use it, and what it got.
function M.silent_model()
  local listener, received = vim.uv.new_tcp(), { "" }
  listener:bind("127.0.0.1", 0)
  listener:listen(8, function()
    local connection = vim.uv.new_tcp()
    listener:accept(connection)
    connection:read_start(function(_, data)
      received[1] = received[1] .. (data or "")
    end)
  end)
  local provider = { api = "openai", baseUrl = ("http://127.0.0.1:%d/v1"):format(listener:getsockname().port) }
  return { settings = { provider = provider, compactModel = "mock" } }, function()
    return received[1]
  end
end

return M
