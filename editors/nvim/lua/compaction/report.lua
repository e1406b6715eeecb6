-- A conversation's usage as highlighted lines.
local state = require("compaction.state")
local text = require("compaction.text")

local M = {}

M.WIDTH = 64
local PART_CELLS = 36
local LEVELS = { ok = "CompactionBarOk", warning = "CompactionBarWarning", critical = "CompactionBarCritical" }
local PARTS = {
  { "system", "System" },
  { "summary", "Summary" },
  { "user", "User" },
  { "assistant", "Assistant" },
  { "toolCalls", "Tool calls" },
  { "toolResults", "Tool results" },
  { "unseen", "Overhead" },
}

---@param label string
---@param value string
---@param group? string
---@return compaction.Chunk[]
local function fact(label, value, group)
  return { { ("%-14s"):format(label), "CompactionMuted" }, { value, group } }
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function heading(usage)
  local about = { text.source(usage) }
  if usage.model then
    table.insert(about, text.line(usage.model, 26))
  end
  table.insert(about, text.activity(usage))
  return {
    { { text.title(usage, M.WIDTH), "CompactionTitle" } },
    { { table.concat(about, " · "), "CompactionMuted" } },
  }
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function gauge(usage)
  local filled = text.filled(usage.usedTokens, usage.contextWindow, M.WIDTH)
  local sizes = ("%s of %s tokens"):format(text.number(usage.usedTokens), text.number(usage.contextWindow))
  local due = usage.shouldCompact and "due now" or ("due at %d%%"):format(usage.thresholdPercent)
  return {
    {
      { text.percent(usage) .. "  ", LEVELS[usage.level] },
      { sizes },
      { (" · %s · %s"):format(usage.basis, due), "CompactionMuted" },
    },
    { { ("━"):rep(filled), LEVELS[usage.level] }, { ("━"):rep(M.WIDTH - filled), "CompactionBarEmpty" } },
  }
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function breakdown(usage)
  local lines = {}
  for _, part in ipairs(PARTS) do
    local tokens = usage.breakdown[part[1]] or 0
    if tokens > 0 then
      local filled = text.filled(tokens, usage.usedTokens, PART_CELLS)
      table.insert(lines, {
        { ("%-14s"):format(part[2]) },
        { ("■"):rep(filled), "CompactionBar" },
        { (" "):rep(PART_CELLS - filled) .. ("%9s"):format(text.number(tokens)) },
        { ("%4d%%"):format(math.floor(tokens * 100 / usage.usedTokens + 0.5)), "CompactionMuted" },
      })
    end
  end
  return lines
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
local function facts(usage)
  local freed = usage.reclaimableTokens > 0 and text.count(usage.reclaimableTokens, "token") or "nothing yet"
  local lines = {
    fact("Microcompact", "would free " .. freed),
    fact("Phase", (usage.phase:gsub("_", " "))),
    fact("Compactions", text.number(usage.compactions)),
  }
  if usage.windowSource == "assumed" then
    table.insert(lines, fact("Window", "assumed; w corrects it"))
  end
  if usage.warnings then
    local count = text.count(#usage.warnings, "warning")
    table.insert(lines, fact("Transcript", count .. "; see :checkhealth compaction", "CompactionBarWarning"))
  end
  if state.is_compacting(usage) then
    table.insert(lines, fact("Now", "compacting…", "CompactionBarWarning"))
  elseif usage.pendingFork then
    local size = text.count(usage.pendingFork.tokensAfter, "token")
    table.insert(lines, fact("Fork", size .. "; r resumes it", "CompactionBarOk"))
  end
  return lines
end

---@param usage compaction.Usage
---@return compaction.Chunk[][]
function M.lines(usage)
  local lines = heading(usage)
  for _, section in ipairs({ gauge(usage), breakdown(usage), facts(usage) }) do
    if #section > 0 then
      table.insert(lines, {})
      vim.list_extend(lines, section)
    end
  end
  return lines
end

return M
