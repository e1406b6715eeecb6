-- Opens the workspace's memory notes.
local notify = require("compaction.notify")
local requests = require("compaction.requests")

local M = {}

function M.open()
  requests.send(nil, "conversation/memory", {}, function(memory)
    if not vim.uv.fs_stat(memory.path) then
      return notify.info("No notes yet. The setting memoryFlushEnabled saves some as it compacts.")
    end
    -- The notes hold conversation text, so Neovim must not obey modelines in them or write swap and undo files.
    local buffer = vim.fn.bufadd(memory.path)
    vim.api.nvim_create_autocmd(
      "BufReadPre",
      { buffer = buffer, command = "setlocal nomodeline noswapfile noundofile" }
    )
    vim.cmd.sbuffer(buffer)
    vim.bo[buffer].buflisted = true
  end)
end

return M
