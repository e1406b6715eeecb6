-- Shows the server's lines from Neovim's LSP log.
local buffers = require("compaction.buffers")
local config = require("compaction.config")
local notify = require("compaction.notify")

local M = {}

function M.show()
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
