-- Runs one spec file: nvim --clean --headless -l tests/run.lua SPEC BINARY [PATTERN]
local spec, binary, pattern = arg[1], arg[2], arg[3] or ""
local plugin = vim.fn.getcwd()
vim.opt.runtimepath:prepend(plugin)
package.path = plugin .. "/tests/?.lua;" .. package.path
vim.o.showmode, vim.o.report = false, 10000

local t = require("harness")
t.plugin, t.binary = plugin, binary
dofile(spec)

local failures = 0
for _, case in ipairs(t.cases) do
  if case.name:find(pattern) then
    local ok, failure = xpcall(function()
      t.begin(case.options)
      case.body()
      t.finish()
    end, debug.traceback)
    io.write(("%s %s\n"):format(ok and "ok  " or "FAIL", case.name))
    if not ok then
      failures = failures + 1
      io.write(failure, "\nunread messages: ", vim.inspect(t.messages), "\n")
    end
    io.flush()
  end
end
vim.cmd.cquit({ count = math.min(failures, 1), bang = true })
