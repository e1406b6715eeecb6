-- The content of the details window: a conversation's usage as highlighted lines.
local format = require("compaction.format")
local state = require("compaction.state")

local M = {}

M.WIDTH = 64
local PART_CELLS = 36
local LEVEL_HIGHLIGHTS =
  { ok = "CompactionBarOk", warning = "CompactionBarWarning", critical = "CompactionBarCritical" }
local BREAKDOWN_LABELS = {
  { "system", "System" },
  { "summary", "Summary" },
  { "user", "User" },
  { "assistant", "Assistant" },
  { "toolCalls", "Tool calls" },
  { "toolResults", "Tool results" },
  { "unseen", "Unseen" },
}

---@param label string
---@param value string
---@param group? string
---@return compaction.Chunk[]
local function labelled_line(label, value, group)
  return { { ("%-14s"):format(label), "CompactionMuted" }, { value, group } }
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function heading(usage)
  local about = { format.source_name(usage) }
  if usage.model then
    table.insert(about, format.one_line(usage.model, 26))
  end
  table.insert(about, format.last_activity(usage))
  return {
    { { format.title(usage, M.WIDTH), "CompactionTitle" } },
    { { table.concat(about, " · "), "CompactionMuted" } },
  }
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function usage_bar(usage)
  local filled = format.filled_cells(usage.usedTokens, usage.contextWindow, M.WIDTH)
  local sizes = ("%s of %s tokens"):format(format.number(usage.usedTokens), format.number(usage.contextWindow))
  local due = usage.shouldCompact and "due now" or ("due at %d%%"):format(usage.thresholdPercent)
  return {
    {
      { format.percent(usage) .. "  ", LEVEL_HIGHLIGHTS[usage.level] },
      { sizes },
      { (" · %s · %s"):format(usage.basis, due), "CompactionMuted" },
    },
    { { ("━"):rep(filled), LEVEL_HIGHLIGHTS[usage.level] }, { ("━"):rep(M.WIDTH - filled), "CompactionBarEmpty" } },
  }
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function breakdown(usage)
  local lines = {}
  for _, part in ipairs(BREAKDOWN_LABELS) do
    local tokens = usage.breakdown[part[1]] or 0
    if tokens > 0 then
      local filled = format.filled_cells(tokens, usage.usedTokens, PART_CELLS)
      table.insert(lines, {
        { ("%-14s"):format(part[2]) },
        { ("■"):rep(filled), "CompactionBar" },
        { (" "):rep(PART_CELLS - filled) .. ("%9s"):format(format.number(tokens)) },
        { ("%4d%%"):format(math.floor(tokens * 100 / usage.usedTokens + 0.5)), "CompactionMuted" },
      })
    end
  end
  return lines
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function status_lines(usage)
  local freed = usage.reclaimableTokens > 0 and format.pluralise(usage.reclaimableTokens, "token") or "nothing yet"
  local lines = {
    labelled_line("Microcompact", "would free " .. freed),
    labelled_line("Phase", (usage.phase:gsub("_", " "))),
    labelled_line("Compactions", format.number(usage.compactions)),
  }
  if usage.windowSource == "assumed" then
    table.insert(lines, labelled_line("Window", "assumed; w corrects it"))
  end
  if usage.warnings then
    local count = format.pluralise(#usage.warnings, "warning")
    table.insert(lines, labelled_line("Transcript", count .. "; see :checkhealth compaction", "CompactionBarWarning"))
  end
  if state.is_compacting(usage) then
    table.insert(lines, labelled_line("Now", "compacting…", "CompactionBarWarning"))
  elseif usage.pendingFork then
    local size = format.pluralise(usage.pendingFork.tokensAfter, "token")
    table.insert(lines, labelled_line("Fork", size .. "; r resumes it", "CompactionBarOk"))
  end
  return lines
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
function M.build(usage)
  local lines = heading(usage)
  for _, section in ipairs({ usage_bar(usage), breakdown(usage), status_lines(usage) }) do
    if #section > 0 then
      table.insert(lines, {})
      vim.list_extend(lines, section)
    end
  end
  return lines
end

return M
