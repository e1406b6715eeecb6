-- Lists earlier compactions and shows their summaries.
local buffers = require("compaction.buffers")
local format = require("compaction.format")
local notify = require("compaction.notify")
local prompt = require("compaction.prompt")
local requests = require("compaction.requests")

local M = {}

---@param entry { id: string, kind: string, trigger: string, time: integer, tokensBefore: integer, tokensAfter: integer }
---@return string
local function describe(entry)
  local kind = entry.kind == "micro" and "microcompaction" or "summary"
  local trigger = entry.trigger == "auto" and "automatic " or ""
  return ("%s · %s%s · %s · %s"):format(
    entry.id,
    trigger,
    kind,
    format.size_change(entry),
    format.time_ago(entry.time)
  )
end

---@param usage compaction.Usage
function M.browse(usage)
  requests.send(usage, "compaction/history", {}, function(result)
    if #result.compactions == 0 then
      return notify.info("This conversation has not been compacted.")
    end
    local newest_first = vim.iter(result.compactions):rev():totable()
    local options = { prompt = "Compactions:", kind = "compaction.history", format_item = describe }
    prompt.select(newest_first, options, function(entry)
      buffers.open_read_only({
        name = entry.id .. ".md",
        text = entry.summary or ("Cleared, and kept for :Compaction recall: " .. table.concat(entry.cleared, ", ")),
        heading = describe(entry),
        filetype = "markdown",
        address = usage,
      })
    end)
  end)
end

return M
