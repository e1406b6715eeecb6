-- Commands about the server and its adapters in the agents.
local buffers = require("compaction.buffers")
local config = require("compaction.config")
local notify = require("compaction.notify")
local requests = require("compaction.requests")
local server = require("compaction.server")

local M = {}

---@param method string
---@return fun(agent?: string)
function M.showing_report(method)
  return function(agent)
    requests.send(nil, method, { agent = agent }, function(report)
      buffers.open_read_only({ name = "agents", text = report.text, heading = "Compaction in the agents" })
    end)
  end
end

function M.restart()
  server.start()
  if not server.problem then
    notify.info("Restarted compaction-ls.")
  end
end

---Shows the server's lines from Neovim's LSP log.
function M.show_log()
  local path = vim.lsp.log.get_filename()
  local program = vim.fs.basename(config.options.cmd[1])
  local lines = vim.tbl_filter(function(line)
    return line:find(program, 1, true) ~= nil
  end, vim.uv.fs_stat(path) and vim.fn.readfile(path, "", -5000) or {})
  if #lines == 0 then
    return notify.info("compaction-ls has logged nothing.")
  end
  buffers.open_read_only({ name = "log", text = table.concat(lines, "\n"), heading = path })
  vim.cmd("normal! G")
end

return M
