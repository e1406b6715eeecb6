-- Formats numbers, times and names, so that they look the same in every view.
local M = {}

local SOURCE_LABELS = { ["claude-code"] = "Claude Code", codex = "Codex", client = "Chat" }

---@param count integer
---@return string
function M.number(count)
  local grouped = ("%d"):format(count):reverse():gsub("(%d%d%d)", "%1,"):reverse():gsub("^,", "")
  return grouped
end

---@param count integer
---@param noun string
---@return string
function M.pluralise(count, noun)
  return ("%s %s%s"):format(M.number(count), noun, count == 1 and "" or "s")
end

---@param sizes { tokensBefore: integer, tokensAfter: integer }
---@return string
function M.size_change(sizes)
  return ("%s → %s tokens"):format(M.number(sizes.tokensBefore), M.number(sizes.tokensAfter))
end

---Turns any text into one line of at most `width` cells, without control characters.
---@param text string
---@param width integer
---@return string
function M.one_line(text, width)
  local flat = vim.trim((text:gsub("[%z\1-\32\127]+", " ")))
  if vim.api.nvim_strwidth(flat) <= width then
    return flat
  end
  local cut = vim.fn.strcharpart(flat, 0, width - 1)
  while vim.api.nvim_strwidth(cut) >= width do
    cut = vim.fn.strcharpart(cut, 0, vim.fn.strchars(cut) - 1)
  end
  return cut .. "…"
end

---@param time integer Milliseconds since the epoch.
---@return integer
function M.seconds_since(time)
  return os.time() - math.floor(time / 1000)
end

---@param time integer Milliseconds since the epoch.
---@return string
function M.time_ago(time)
  local seconds = M.seconds_since(time)
  for _, unit in ipairs({ { 86400, "day" }, { 3600, "hour" }, { 60, "minute" } }) do
    if seconds >= unit[1] then
      return M.pluralise(math.floor(seconds / unit[1]), unit[2]) .. " ago"
    end
  end
  return "just now"
end

---@param usage compaction.Usage
---@return string
function M.last_activity(usage)
  return usage.lastActive > 0 and ("active " .. M.time_ago(usage.lastActive)) or "not resumed yet"
end

---@param usage compaction.Usage
---@return string
function M.source_name(usage)
  return SOURCE_LABELS[usage.source] or usage.source
end

---@param usage compaction.Usage
---@param width integer
---@return string
function M.title(usage, width)
  local title = M.one_line(usage.title or "", width)
  return title ~= "" and title or M.one_line(usage.conversation, width)
end

---The percentage gets a tilde if the window's size is only assumed.
---@param usage compaction.Usage
---@return string
function M.percent(usage)
  return ("%s%d%%"):format(usage.windowSource == "assumed" and "~" or "", usage.percent)
end

---How many of a bar's `cells` are filled by `part` of `whole`. A part above zero fills at least one.
---@param part number
---@param whole number
---@param cells integer
---@return integer
function M.filled_cells(part, whole, cells)
  if part <= 0 or whole <= 0 then
    return 0
  end
  return math.max(1, math.min(cells, math.floor(part / whole * cells + 0.5)))
end

return M
