-- Lists earlier compactions and shows their summaries.
local buffers = require("compaction.buffers")
local compact = require("compaction.actions.compact")
local format = require("compaction.format")
local notify = require("compaction.notify")
local prompt = require("compaction.prompt")
local requests = require("compaction.requests")

local M = {}

local AUTHORS = { builtin = "built-in summary", model = "summary by a model", agent = "the agent's own summary" }

---@param entry compaction.HistoryEntry
---@return string
local function describe(entry)
  local what = (entry.trigger == "auto" and "automatic: " or "") .. (AUTHORS[entry.summarizer] or "microcompaction")
  return table.concat({ entry.id, what, format.size_change(entry), format.time_ago(entry.time) }, " · ")
end

---@param usage compaction.Usage
function M.browse(usage)
  requests.send(usage, "compaction/history", {}, function(result)
    if #result.compactions == 0 then
      return notify.info(usage.description.label .. " has not been compacted.")
    end
    local newest_first = vim.iter(result.compactions):rev():totable()
    local options = {
      prompt = ("Compactions of %s:"):format(usage.description.label),
      kind = "compaction.history",
      format_item = describe,
    }
    prompt.select(newest_first, options, function(entry)
      local cleared = entry.cleared
        and "Cleared, and kept for :Compaction recall: " .. table.concat(entry.cleared, ", ")
      local buffer = buffers.open_read_only({
        name = entry.id .. ".md",
        text = entry.summary or cleared or "The agent keeps this summary unreadable.",
        heading = describe(entry) .. " · u undoes it",
        filetype = "markdown",
        address = usage,
      })
      buffers.map_key(buffer, "u", "Undo this compaction and all later ones", function()
        compact.undo(usage, entry.id, {})
      end)
    end)
  end)
end

return M
