-- Handing a compacted copy of a transcript back to its agent.
local ask = require("compaction.ask")
local say = require("compaction.say")
local state = require("compaction.state")
local text = require("compaction.text")

local M = {}

---@class compaction.Fork
---@field path string
---@field resumeCommand? string[]
---@field cwd? string

---@param word string
---@return string
local function quoted(word)
  return word:find("^[%w_./:-]+$") and word or vim.fn.shellescape(word)
end

---@param fork compaction.Fork
local function copy(fork)
  local line = table.concat(vim.tbl_map(quoted, fork.resumeCommand), " ")
  if fork.cwd then
    line = ("cd %s && %s"):format(quoted(fork.cwd), line)
  end
  vim.fn.setreg('"', line)
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", line)
    say.info("Copied the command to the clipboard.")
  else
    say.info("No clipboard, so the command is in the unnamed register:\n" .. line)
  end
end

---@param fork compaction.Fork
local function resume(fork)
  local program = fork.resumeCommand[1]
  if vim.fn.executable(program) == 0 then
    return say.error(("%s is not on Neovim's PATH. :Compaction resume can copy the command."):format(program))
  end
  if fork.cwd and vim.fn.isdirectory(fork.cwd) == 0 then
    return say.error(("The agent's folder %s is gone. The fork is %s."):format(fork.cwd, fork.path))
  end
  vim.cmd("botright new")
  vim.fn.jobstart(fork.resumeCommand, { term = true, cwd = fork.cwd })
  vim.cmd.startinsert()
end

local CHOICES = {
  { label = "Resume in a terminal", action = resume },
  { label = "Copy the command", action = copy },
}

---@param usage compaction.Usage
---@param on_fork fun(fork: compaction.Fork, used: integer) `used` is the agent's figure from just before.
local function export(usage, on_fork)
  ask.about(usage, "conversation/usage", {}, function(now)
    ask.about(usage, "conversation/export", {}, function(fork)
      on_fork(fork, now.usedTokens)
    end)
  end)
end

---The agent may have gone on while the offer stood, and a new fork has those messages too.
---@param usage compaction.Usage
---@param fork compaction.Fork
---@param used integer
---@param action fun(fork: compaction.Fork)
local function with_latest(usage, fork, used, action)
  ask.about(usage, "conversation/usage", {}, function(now)
    if now.pendingFork and now.usedTokens ~= used then
      export(usage, action)
    else
      action(fork)
    end
  end)
end

---Writes the pending fork and offers to resume it.
---@param usage compaction.Usage
---@param outcome? compaction.Outcome The run that has just made it.
function M.offer(usage, outcome)
  export(usage, function(fork, used)
    if outcome then
      say.warnings(outcome)
    end
    if not fork.resumeCommand then
      return say.info("Wrote " .. fork.path)
    end
    local sizes = outcome and (" (%s)"):format(text.change(outcome)) or ""
    say.make_room()
    vim.ui.select(CHOICES, {
      prompt = ("Fork ready%s. Quit the old %s first:"):format(sizes, text.source(usage)),
      kind = "compaction.fork",
      format_item = function(choice)
        return choice.label
      end,
    }, function(choice)
      if choice then
        -- A choice would hold the meter on the conversation that is being left.
        state.choose(nil)
        with_latest(usage, fork, used, choice.action)
      else
        say.info("The fork is saved. :Compaction resume offers it again.")
      end
    end)
  end)
end

---@param usage compaction.Usage
function M.resume(usage)
  if usage.pendingFork then
    M.offer(usage)
  elseif usage.followed then
    say.info("There is no fork yet. :Compaction compact makes one.")
  else
    say.info("This chat is compacted in place, so there is nothing to resume.")
  end
end

return M
