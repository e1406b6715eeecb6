-- Which conversation is shown, and its settings.
local ask = require("compaction.ask")
local prompt = require("compaction.prompt")
local say = require("compaction.say")
local server = require("compaction.server")
local state = require("compaction.state")
local text = require("compaction.text")

local M = {}

M.PHASES = { "idle", "clarifying", "goal_drafting", "goal_active", "goal_verifying", "reviewing" }

local LAST_ACTIVE = "Whichever was active last"
local MULTIPLES = { [""] = 1, k = 1e3, m = 1e6 }

function M.choose()
  prompt.select(vim.list_extend({ LAST_ACTIVE }, state.list()), {
    prompt = "Conversation:",
    kind = "compaction.conversation",
    format_item = function(item)
      if item == LAST_ACTIVE then
        return (state.chosen() and "  " or "• ") .. item
      end
      local chosen = state.chosen()
      local mark = chosen and state.key(chosen) == state.key(item) and "•" or " "
      local about = ("%s, %s"):format(text.source(item), text.activity(item))
      local title = text.title(item, math.max(20, math.min(60, vim.o.columns - #about - 18)))
      return ("%s %4s  %s (%s)"):format(mark, text.percent(item), title, about)
    end,
  }, function(item)
    state.choose(type(item) == "table" and item or nil)
  end)
end

---@param path? string
function M.follow(path)
  if not path then
    return say.error("Name a transcript: :Compaction follow {file}")
  end
  -- Completion puts a backslash before a space.
  local file = vim.fs.abspath(vim.fs.normalize((path:gsub("\\ ", " "))))
  local params = { workspace = server.workspace().uri, path = file, follow = true }
  server.request(
    "conversation/import",
    params,
    ask.reporting(function(usage)
      state.put(usage)
      state.choose(usage)
      say.info(("Following %s: %s full."):format(text.title(usage, 40), text.percent(usage)))
    end)
  )
end

---@param usage compaction.Usage
---@param phase? string
function M.phase(usage, phase)
  if phase then
    return ask.about(usage, "conversation/update", { phase = phase }, function(result)
      say.info(("The phase is %s."):format(result.phase))
    end)
  end
  prompt.select(M.PHASES, {
    prompt = "Phase:",
    kind = "compaction.phase",
    format_item = function(item)
      return (item == usage.phase and "• " or "  ") .. item
    end,
  }, function(choice)
    M.phase(usage, choice)
  end)
end

---@param size string Such as 200000, 200,000, 200k or 1M.
---@return integer?
local function tokens(size)
  local digits, unit = size:lower():gsub("[%s_]", ""):gsub(",(%d%d%d)", "%1"):match("^([%d.]+)([km]?)$")
  local count = (tonumber(digits) or 0) * (MULTIPLES[unit] or 0)
  return count >= 1 and (unit ~= "" or not digits:find(".", 1, true)) and math.floor(count + 0.5) or nil
end

---@param usage compaction.Usage
---@param size? string
function M.window(usage, size)
  if not size then
    local question = ("Context window (now %s): "):format(text.number(usage.contextWindow))
    return prompt.input({ prompt = question }, function(answer)
      M.window(usage, answer)
    end)
  end
  local count = tokens(size)
  if not count and size ~= "auto" then
    return say.error(("%s is no window size. Try 200000, 200k, 1M or auto."):format(text.line(size, 20)))
  end
  ask.about(usage, "conversation/update", { contextWindow = count or vim.NIL }, function()
    say.info(count and ("The window is %s."):format(text.count(count, "token")) or "The window is the model's again.")
  end)
end

---@param usage compaction.Usage
function M.delete(usage)
  local what = usage.followed and "its pins and summaries (the transcript stays)" or "its stored text"
  local question = ("%s: delete %s?"):format(text.title(usage, 24), what)
  vim.ui.select({ "Keep", "Delete" }, { prompt = question }, function(choice)
    if choice == "Delete" then
      ask.about(usage, "conversation/delete", {}, function()
        say.info("Deleted.")
      end)
    end
  end)
end

return M
