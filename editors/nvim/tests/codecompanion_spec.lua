local samples = require("samples")
local t = require("harness")

vim.opt.runtimepath:append(t.plugin .. "/tests/standin")
require("codecompanion._extensions.compaction").setup()
local settings = require("codecompanion.config").interactions.chat

local function new_chat(adapter)
  local chat = require("codecompanion").chat(adapter or { window = 100000 })
  chat:add({ role = "user", content = "Indent with tabs.", _meta = { tag = "rules" } })
  chat:add({ role = "user", content = samples.REQUEST })
  return chat
end

---One round of a tool loop, which returns the next request. `shape` adjusts the two messages.
local function read_file(chat, step, shape)
  local call = { id = "call" .. step, ["function"] = { name = "read_file", arguments = '{"filepath":"a.lua"}' } }
  local reply = { role = "llm", tools = { calls = { call } } }
  local result = { role = "tool", content = samples.listing(step), tools = { call_id = call.id } }
  if shape then
    shape(reply, result)
  end
  chat:add(reply)
  chat:add(result)
  return chat:submit()
end

local function read_files(chat, steps, shape)
  for step = 1, steps do
    read_file(chat, step, shape)
  end
end

local function contents(messages)
  return vim.tbl_map(function(message)
    return message.content or ""
  end, messages)
end

t.test("a chat with room is metered by the provider's report and sent as it is", function()
  t.equal(settings.opts.context_management.enabled, false)
  local chat = new_chat()
  chat:add({ role = "llm", content = "Which importer?", _meta = { cumulative_tokens = 42000 } })
  t.equal(contents((chat:submit())), contents(chat.messages))
  t.await("the meter", function()
    return t.meter() == "ctx ▰▰▱▱▱ 42%"
  end)
end)

t.test("a tool loop is compacted as it runs, and the chat keeps its history", function()
  local chat, request = new_chat({ window = 16000 }), nil
  chat:add({ role = "system", content = "How to use read_file." })
  for step = 1, 16 do
    request = read_file(chat, step)
    assert(#table.concat(contents(request)) / 3 < 16000, "request " .. step .. " overflows")
    t.equal(request[#request].content, samples.listing(step))
    for index, message in ipairs(request) do
      if message.role == "tool" then
        t.equal(request[index - 1].tools.calls[1].id, message.tools.call_id)
      end
    end
  end
  t.equal(vim.list_slice(contents(request), 1, 3), { "Be exact.", "Indent with tabs.", "How to use read_file." })
  t.contains(request[4].content, samples.REQUEST)
  t.equal(#chat.messages, 4 + 2 * 16)
end)

t.test("the commands change what the chat sends, and undo changes it back", function()
  local chat = new_chat()
  read_files(chat, 3)
  t.request("compaction/microcompact", { ageSecs = 0 })
  t.contains(chat:submit()[5].content, "[Compacted] read_file result")
  t.equal(chat.messages[5].content, samples.listing(1))
  vim.cmd("Compaction undo")
  t.equal(contents((chat:submit())), contents(chat.messages))
end)

t.test("a window that the user set stays, and the adapter's comes back after auto or delete", function()
  local chat = new_chat({ window = 16000 })
  chat:submit()
  for _, step in ipairs({ { "window 50k", 50000 }, { "window auto", 16000 } }) do
    vim.cmd("Compaction " .. step[1])
    chat:submit()
    t.equal(t.request("conversation/usage").contextWindow, step[2])
  end
  t.request("conversation/delete")
  chat:submit()
  t.equal(t.usage().contextWindow, 16000)
end)

t.test("results pair with their calls in the shapes of Ollama and of OpenAI's Responses", function()
  for _, shape in ipairs({
    function(reply, result)
      reply.tools.calls[1]["function"].arguments, result.tools = { filepath = "a.lua" }, nil
    end,
    function(reply, result)
      reply.tools.calls[1].call_id, reply.tools.calls[1].id = result.tools.call_id, "item"
    end,
  }) do
    read_files(new_chat(), 2, shape)
    t.equal(#t.request("compaction/microcompact", { ageSecs = 0 }).cleared, 2)
  end
end)

t.test("an attachment is not counted by the length of its base64", function()
  local chat = new_chat()
  for _, tag in ipairs({ "image", "document" }) do
    local context = { mimetype = "image/png", path = "scan" }
    chat:add({ role = "user", content = ("iVBORw0K"):rep(50000), context = context, _meta = { tag = tag } })
  end
  t.equal(contents((chat:submit())), contents(chat.messages))
  assert(t.request("conversation/usage").usedTokens < 5000, "the base64 was counted")
end)

t.test("signed thinking is sent only with the history that it was made for", function()
  local chat = new_chat()
  local function think(reply)
    reply.reasoning = { content = "Hm.", _data = { signature = "signed" } }
  end
  read_files(chat, 2, think)
  chat.messages[#chat.messages].content = samples.listing(9)
  t.equal(chat:submit()[6].reasoning.content, "Hm.")
  t.request("compaction/microcompact", { ageSecs = 0 })
  t.equal(chat:submit()[6].reasoning, nil)
  t.equal(read_file(chat, 3, think)[8].reasoning.content, "Hm.")
  t.request("compaction/undo")
  local request = chat:submit()
  t.equal({ request[6].reasoning.content, request[8].reasoning }, { "Hm." })
end)

t.test("the recall tool reads a cleared result", function()
  local chat = new_chat()
  read_files(chat, 1)
  local id, output = t.request("compaction/microcompact", { ageSecs = 0 }).cleared[1], nil
  settings.tools.recall.callback().cmds[1]({ chat = chat }, { id = id, query = "", offset = vim.NIL }, {
    output_cb = function(result)
      output = result
    end,
  })
  t.await("the tool's output", function()
    return output
  end)
  t.contains(output.data, samples.listing(1))
end)

t.test("the model has the recall tool from the first request that has a summary", function()
  local chat = new_chat()
  read_files(chat, 3)
  t.equal(select(2, chat:submit()), {})
  t.request("compaction/run", { keepRecentTokens = 0 })
  local _, tools = chat:submit()
  t.equal(tools[1]["<tool>recall</tool>"]["function"].name, "recall")
end)

t.test("closing or clearing a chat deletes the stored conversation, and ACP chats never get one", function()
  for _, event in ipairs({ "ChatClosed", "ChatCleared" }) do
    local chat = new_chat()
    chat:submit()
    t.equal(#t.request("conversation/list").conversations, 1)
    chat:fire(event)
    t.equal(t.request("conversation/list").conversations, {})
  end
  new_chat({ type = "acp" }):submit()
  t.equal(t.request("conversation/list").conversations, {})
end)

t.test("quitting Neovim deletes the stored conversation", function()
  local script = ([[
    vim.opt.runtimepath:append({ %q, %q })
    require("compaction").setup({ cmd = { %q } })
    require("codecompanion._extensions.compaction").setup()
    require("codecompanion").chat({}):submit()
    vim.wait(30000, require("compaction").usage)
    io.stdout:write(require("compaction").usage().source)
    vim.cmd("qall!")
  ]]):format(t.plugin, t.plugin .. "/tests/standin", t.binary)
  t.equal(
    vim.system({ vim.v.progpath, "--clean", "--headless", "-l", "-" }, { stdin = script }):wait().stdout,
    "client"
  )
  t.equal(t.request("conversation/list").conversations, {})
end)

t.test("without a server the chat goes on whole, after one warning", function()
  t.setup({ cmd = { "no-such-server" } })
  local chat = new_chat()
  t.message("not found")
  read_files(chat, 2)
  t.equal(contents((chat:submit())), contents(chat.messages))
  t.message("^This chat is not being compacted")
  t.equal(t.messages, {})
end)

local with_slow_model = samples.silent_model()
with_slow_model.settings.wallClockBudgetSecs = 5

t.test("a request waits for a slow compaction only when it would overflow", function()
  local chat = new_chat({ window = 100000 })
  read_files(chat, 12)
  chat:add({ role = "llm", content = "Shall I go on?", _meta = { cumulative_tokens = 99000 } })
  chat:add({ role = "user", content = "Yes." })
  t.equal(contents((chat:submit())), contents(chat.messages))
  t.contains(read_file(chat, 13)[3].content, "Primary Request and Intent")
  t.message("Waiting for compaction")
end, with_slow_model)
