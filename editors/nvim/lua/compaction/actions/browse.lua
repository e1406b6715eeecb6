-- Reading what compactions wrote: their summaries and memory notes.
local ask = require("compaction.ask")
local page = require("compaction.page")
local prompt = require("compaction.prompt")
local say = require("compaction.say")
local server = require("compaction.server")
local text = require("compaction.text")

local M = {}

---@param entry { id: string, kind: string, trigger: string, time: integer, tokensBefore: integer, tokensAfter: integer }
---@return string
local function describe(entry)
  local kind = entry.kind == "micro" and "microcompaction" or "summary"
  local by = entry.trigger == "auto" and "automatic " or ""
  return ("%s · %s%s · %s · %s"):format(entry.id, by, kind, text.change(entry), text.ago(entry.time))
end

---@param usage compaction.Usage
function M.history(usage)
  ask.about(usage, "compaction/history", {}, function(result)
    if #result.compactions == 0 then
      return say.info("This conversation has not been compacted.")
    end
    local newest_first = vim.iter(result.compactions):rev():totable()
    local options = { prompt = "Compactions:", kind = "compaction.history", format_item = describe }
    prompt.select(newest_first, options, function(entry)
      page.show({
        name = entry.id .. ".md",
        text = entry.summary or ("Cleared, and kept for :Compaction recall: " .. table.concat(entry.cleared, ", ")),
        heading = describe(entry),
        filetype = "markdown",
        target = usage,
      })
    end)
  end)
end

function M.memory()
  server.request(
    "conversation/memory",
    { workspace = server.workspace().uri },
    ask.reporting(function(memory)
      if not vim.uv.fs_stat(memory.path) then
        return say.info("No notes yet. The setting memoryFlushEnabled saves some as it compacts.")
      end
      -- Notes come from conversations, so they get no say in options and leave no copies.
      local buffer = vim.fn.bufadd(memory.path)
      vim.api.nvim_create_autocmd(
        "BufReadPre",
        { buffer = buffer, command = "setlocal nomodeline noswapfile noundofile" }
      )
      vim.cmd.sbuffer(buffer)
      vim.bo[buffer].buflisted = true
    end)
  )
end

return M
