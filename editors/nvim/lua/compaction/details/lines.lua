-- The content of the details window: a conversation's usage as highlighted lines.
local format = require("compaction.format")
local notices = require("compaction.notices")

local M = {}

M.WIDTH = 64
local PART_CELLS = 36
local LEVEL_HIGHLIGHTS =
  { ok = "CompactionBarOk", warning = "CompactionBarWarning", critical = "CompactionBarCritical" }

---@param usage compaction.Usage
---@return compaction.Chunk[][]
function M.build(usage)
  local description, highlight = usage.description, LEVEL_HIGHLIGHTS[usage.level]
  local filled = format.filled_cells(usage.usedTokens, usage.contextWindow, M.WIDTH)
  local lines = {
    { { format.one_line(description.title, M.WIDTH), "CompactionTitle" } },
    { { ("%s · %s"):format(description.facts, format.time_ago(usage.lastActive)), "CompactionMuted" } },
    {},
    { { format.percent(usage) .. "  ", highlight }, { description.size } },
    { { ("━"):rep(filled), highlight }, { ("━"):rep(M.WIDTH - filled), "CompactionBarEmpty" } },
    {},
  }
  for _, part in ipairs(description.parts) do
    local cells = format.filled_cells(part.tokens, usage.usedTokens, PART_CELLS)
    table.insert(lines, {
      { ("%-14s"):format(part.name) },
      { ("■"):rep(cells), "CompactionBar" },
      { (" "):rep(PART_CELLS - cells) .. ("%9s"):format(format.number(part.tokens)) },
      { ("%4d%%"):format(math.floor(part.tokens * 100 / usage.usedTokens + 0.5)), "CompactionMuted" },
    })
  end
  table.insert(lines, {})
  for _, note in ipairs(description.notes) do
    local message =
      { format.one_line(note.message, 400) .. " ", note.kind == "warning" and "CompactionBarWarning" or nil }
    table.insert(lines, { message, { notices.next_command(note) or "", "CompactionMuted" } })
  end
  return lines
end

return M
