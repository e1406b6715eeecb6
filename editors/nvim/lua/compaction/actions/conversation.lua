-- Chooses, follows and deletes conversations, and sets their phase and window size.
local format = require("compaction.format")
local notify = require("compaction.notify")
local prompt = require("compaction.prompt")
local requests = require("compaction.requests")
local server = require("compaction.server")
local state = require("compaction.state")

local M = {}

M.PHASES = { "idle", "clarifying", "goal_drafting", "goal_active", "goal_verifying", "reviewing" }

local LAST_ACTIVE = "Whichever was active last"
-- No model has a smaller window, so a smaller number lacks its k.
local SMALLEST_WINDOW = 2000
local UNIT_FACTORS = { [""] = 1, k = 1e3, m = 1e6 }

function M.choose()
  local chosen = state.chosen()
  prompt.select(vim.list_extend({ LAST_ACTIVE }, state.list()), {
    prompt = "Conversation:",
    kind = "compaction.conversation",
    format_item = function(item)
      if item == LAST_ACTIVE then
        return (chosen and "  " or "• ") .. item
      end
      local about = ("%s · %s"):format(item.description.facts, format.time_ago(item.lastActive))
      local title = format.one_line(item.description.title, math.max(20, vim.o.columns - #about - 18))
      return ("%s %4s  %s (%s)"):format(item == chosen and "•" or " ", format.percent(item), title, about)
    end,
  }, function(item)
    state.choose(type(item) == "table" and item or nil)
  end)
end

---@param path? string
function M.follow(path)
  if not path then
    return notify.error("Name a transcript: :Compaction follow {file}")
  end
  -- Command-line completion escapes spaces with a backslash.
  local file = vim.fs.abspath(vim.fs.normalize((path:gsub("\\ ", " "))))
  requests.send(nil, "conversation/import", { path = file, follow = true }, function(usage)
    state.choose(usage)
    server.watch()
    notify.info(("Following %s: %s full."):format(format.one_line(usage.title, 40), format.percent(usage)))
  end)
end

---@param usage compaction.Usage
---@param phase? string
function M.set_phase(usage, phase)
  if phase then
    return requests.send(usage, "conversation/update", { phase = phase })
  end
  prompt.select(M.PHASES, {
    prompt = "Phase:",
    kind = "compaction.phase",
    format_item = function(item)
      return (item == usage.phase and "• " or "  ") .. item
    end,
  }, function(choice)
    M.set_phase(usage, choice)
  end)
end

---@param size string Such as 200000, 200,000, 200k or 1M.
---@return integer?
local function parse_tokens(size)
  local digits, unit = size:lower():gsub("[%s_]", ""):gsub(",(%d%d%d)", "%1"):match("^([%d.]+)([km]?)$")
  local count = (tonumber(digits) or 0) * (UNIT_FACTORS[unit] or 0)
  return count >= SMALLEST_WINDOW and (unit ~= "" or not digits:find(".", 1, true)) and math.floor(count + 0.5) or nil
end

---@param usage compaction.Usage
---@param size? string
function M.set_window(usage, size)
  if not size then
    local question = ("Context window (now %s): "):format(format.number(usage.contextWindow))
    return prompt.input({ prompt = question }, function(answer)
      M.set_window(usage, answer)
    end)
  end
  local count = parse_tokens(size)
  if not count and size ~= "auto" then
    return notify.error(("%s is no window size. Try 200000, 200k, 1M or auto."):format(format.one_line(size, 20)))
  end
  requests.send(usage, "conversation/update", { contextWindow = count or vim.NIL })
end

---@param usage compaction.Usage
function M.delete(usage)
  local what = usage.followed and "its pins and summaries (the transcript stays)" or "its stored text"
  local question = ("%s: delete %s?"):format(usage.description.label, what)
  vim.ui.select({ "Keep", "Delete" }, { prompt = question }, function(choice)
    if choice == "Delete" then
      requests.send(usage, "conversation/delete", {})
    end
  end)
end

return M
