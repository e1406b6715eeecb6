local samples = require("samples")
local t = require("harness")

local function health()
  vim.cmd("silent checkhealth compaction")
  return t.await("the report", function()
    return t.text():find("Conversations in") and t.text()
  end)
end

t.test("the health report names the server and keeps titles private", function()
  samples.chat()
  local report = health()
  t.contains(report, "runs from " .. t.binary)
  t.contains(report, "Chat, ")
  t.lacks(report, "ERROR")
  t.lacks(report, samples.REQUEST)
end)

t.test("the server is found on PATH", function()
  vim.uv.fs_symlink(t.binary, "compaction-ls")
  vim.env.PATH = vim.fn.getcwd() .. ":" .. vim.env.PATH
  require("compaction").setup()
  t.equal(samples.chat().conversation, "chat")
end)

t.test("a missing server is named, with where to read on", function()
  t.setup({ cmd = { "no-such-server" } })
  t.message("^no%-such%-server not found. See :help compaction%-install")
  t.equal(t.meter(), "ctx off")
  vim.cmd("Compaction compact")
  t.message("not found")
  t.contains(health(), "ERROR no-such-server not found")
end)

t.test("a server that dies is reported, fails its requests, and restarts with nothing lost", function()
  t.setup({ cmd = { "sh", "-c", 'echo $$ >pid; echo "last words" >&2; exec "$0"', t.binary } })
  local usage, chat = samples.chat()
  vim.uv.kill(tonumber(vim.fn.readfile("pid")[1]), "sigkill")
  local failure
  chat:context(function(err)
    failure = err
  end)
  t.message("ended %(signal 9%).*:Compaction log.*restart")
  t.await("the request to fail", function()
    return failure
  end)
  t.equal(t.meter(), "ctx off")
  vim.cmd("Compaction log")
  t.contains(t.buffer_text("log"), "last words")
  vim.cmd("Compaction restart")
  t.equal(t.usage().usedTokens, usage.usedTokens)
end)

t.test("a restart leaves one server", function()
  vim.cmd("Compaction restart")
  vim.cmd("Compaction restart")
  samples.chat()
  t.await("the old servers to end", function()
    return #vim.lsp.get_clients({ name = "compaction-ls" }) == 1
  end)
end)

t.test("settings count over config.toml, which counts for the rest", function()
  vim.env.COMPACTION_LS_HOME = vim.fn.getcwd()
  vim.fn.writefile({ "autoCompactThresholdPercent = 70" }, "config.toml")
  t.setup({ settings = { keepRecentTokens = 100 } })
  t.equal(samples.chat().thresholdPercent, 70)
  t.setup({ settings = { autoCompactThresholdPercent = 95 } })
  vim.env.COMPACTION_LS_HOME = nil
  t.equal(t.usage().thresholdPercent, 95)
end)

t.test("a bad option or setting is named", function()
  t.contains(select(2, pcall(t.setup, { autoCompact = false })), 'no option "autoCompact"')
  t.contains(select(2, pcall(t.setup, { cmd = "compaction-ls" })), "cmd: expected table")
  t.setup({ settings = { autoCompactThresholdPercent = "most" } })
  t.message("autoCompactThresholdPercent")
end)

t.test("the help has every subcommand, and its tags are current", function()
  local help = table.concat(vim.fn.readfile(t.plugin .. "/doc/compaction.txt"), "\n")
  for _, name in ipairs(vim.fn.getcompletion("Compaction ", "cmdline")) do
    t.contains(help, ("*:Compaction-%s*"):format(name))
  end
  vim.uv.fs_copyfile(t.plugin .. "/doc/compaction.txt", "compaction.txt")
  vim.cmd.helptags(".")
  t.equal(vim.fn.readfile(t.plugin .. "/doc/tags"), vim.fn.readfile("tags"))
end)
