local samples = require("samples")
local t = require("harness")

---Runs the example under `*compaction-api*` in the help, and returns its `ask`.
local function documented_example(call_model)
  local help = table.concat(vim.fn.readfile(t.plugin .. "/doc/compaction.txt"), "\n")
  local code = help:match("%*compaction%-api%*.->lua\n(.-)\n<")
  return assert(loadstring("local call_model = ...\n" .. code .. "\nreturn ask"))(call_model)
end

t.test("the help's example keeps a growing chat inside its window", function()
  local sent = {}
  local ask = documented_example(function(messages, on_reply)
    table.insert(sent, messages)
    on_reply(
      { role = "assistant", content = samples.listing(#sent) },
      { total_tokens = 2400 * math.floor(#messages / 2 + 1) }
    )
  end)
  for turn = 1, 12 do
    ask("Write part " .. turn)
    t.await("the model's turn", function()
      return sent[turn]
    end)
    assert(#vim.json.encode(sent[turn]) / 4 < 16000, "the request overflows")
    t.equal(sent[turn][#sent[turn]].content, "Write part " .. turn)
  end
  t.contains(sent[12][1].content, "Primary Request and Intent")
  t.message("Compacted automatically")
end, { settings = { contextWindows = { ["gpt-4o"] = 16000 } } })

t.test("requests made while the server starts arrive in order, as they were", function()
  t.setup({})
  local chat, history, context = require("compaction").conversation({ name = "early" }), samples.history(0), nil
  chat:sync(history)
  table.insert(history, { role = "user", content = "Added too late" })
  chat:context(function(_, result)
    context = result
  end)
  t.await("the context", function()
    return context
  end)
  t.equal(context.messages, samples.history(0))
end)

t.test("a refusal reaches the callback, or else the user", function()
  local chat, failure = require("compaction").conversation({ name = "bad" }), nil
  chat:sync({ { role = "wizard" } }, nil, function(err)
    failure = err
  end)
  t.await("the error", function()
    return failure
  end)
  t.equal({ failure.code, t.messages }, { -32602, {} })
  chat:sync({ { role = "wizard" } })
  t.message("^messages%[0%]: `role`")
end)

t.test("in its own buffer a conversation is the current one, whatever the folder is called", function()
  t.enter_new_folder("ü [a+b] @ 100% it's")
  local buffer = vim.api.nvim_create_buf(true, true)
  local bound = require("compaction").conversation({ name = "bound", format = "anthropic", buffer = buffer })
  bound:sync({ { role = "user", content = "Hello" } }, { timestamp = 1000 })
  samples.chat({ age = 0 })
  vim.api.nvim_set_current_buf(buffer)
  t.equal(t.usage().conversation, "bound")
  t.enter_new_folder()
  t.equal(t.usage().conversation, "bound")
end)
