-- What the user is told without asking.
local config = require("compaction.config")
local say = require("compaction.say")
local state = require("compaction.state")
local text = require("compaction.text")

local M = {}

-- Long enough for an automatic compaction to start, which makes the notice needless.
local GRACE_MS = 500
-- A conversation that was left full some time ago is no news at every start.
local RECENT_SECS = 15 * 60

---@type table<string, true>
local announced = {}
---@type table<string, string>
local last_failure = {}

---Announces that compaction is due, and not again until there has been room.
---@param usage compaction.Usage
function M.on_usage(usage)
  local key = state.key(usage)
  if usage.level == "ok" then
    announced[key] = nil
  end
  if not usage.shouldCompact or announced[key] or text.seconds_since(usage.lastActive) > RECENT_SECS then
    return
  end
  announced[key] = true
  vim.defer_fn(function()
    local now = state.get(usage)
    if
      config.options.notices
      and now
      and now.shouldCompact
      and not now.pendingFork
      and not state.is_compacting(now)
    then
      local advice = now == state.current() and ":Compaction compact frees it." or "Pick it with :Compaction choose."
      say.warn(("%s's context is %s full. %s"):format(text.source(now), text.percent(now), advice))
    end
  end, GRACE_MS)
end

---Manual runs report through their own replies.
---@param status compaction.Status
function M.on_status(status)
  if status.trigger ~= "auto" or status.kind ~= "full" then
    return
  end
  local key, reason = state.key(status), status.message or "see :Compaction log"
  if status.state == "failed" and last_failure[key] ~= reason then
    last_failure[key] = reason
    say.error("Automatic compaction failed: " .. reason)
  elseif status.state == "finished" then
    last_failure[key] = nil
    if config.options.notices then
      say.info("Compacted automatically. :Compaction undo reverts it.")
    end
  end
end

return M
