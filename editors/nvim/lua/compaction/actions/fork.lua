-- Writes a fork (a compacted transcript beside the agent's own), and offers to resume the agent in it.
local format = require("compaction.format")
local notify = require("compaction.notify")
local requests = require("compaction.requests")
local state = require("compaction.state")

local M = {}

---@class compaction.Fork
---@field path string
---@field resumeCommand? string[]
---@field cwd? string

---@param word string
---@return string
local function shell_quote(word)
  return word:find("^[%w_./:-]+$") and word or vim.fn.shellescape(word)
end

---@param fork compaction.Fork
local function copy_command(fork)
  local line = table.concat(vim.tbl_map(shell_quote, fork.resumeCommand), " ")
  if fork.cwd then
    line = ("cd %s && %s"):format(shell_quote(fork.cwd), line)
  end
  vim.fn.setreg('"', line)
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", line)
    notify.info("Copied the command to the clipboard.")
  else
    notify.info("No clipboard, so the command is in the unnamed register:\n" .. line)
  end
end

---@param fork compaction.Fork
local function resume_in_terminal(fork)
  local program = fork.resumeCommand[1]
  if vim.fn.executable(program) == 0 then
    return notify.error(("%s is not on Neovim's PATH. :Compaction resume can copy the command."):format(program))
  end
  if fork.cwd and vim.fn.isdirectory(fork.cwd) == 0 then
    return notify.error(("The agent's folder %s is gone. The fork is %s."):format(fork.cwd, fork.path))
  end
  vim.cmd("botright new")
  vim.fn.jobstart(fork.resumeCommand, { term = true, cwd = fork.cwd })
  vim.cmd.startinsert()
end

local CHOICES = {
  { label = "Resume in a terminal", action = resume_in_terminal },
  { label = "Copy the command", action = copy_command },
}

---@param usage compaction.Usage
---@param on_fork fun(fork: compaction.Fork, used_tokens: integer) Also gets the agent's usage at that time.
local function export(usage, on_fork)
  requests.send(usage, "conversation/usage", {}, function(now)
    requests.send(usage, "conversation/export", {}, function(fork)
      on_fork(fork, now.usedTokens)
    end)
  end)
end

---Runs `action` on the fork. If the agent has added messages since it was written, a new fork is written first.
---@param usage compaction.Usage
---@param fork compaction.Fork
---@param used_tokens integer The agent's usage when `fork` was written.
---@param action fun(fork: compaction.Fork)
local function with_latest_fork(usage, fork, used_tokens, action)
  requests.send(usage, "conversation/usage", {}, function(now)
    if now.pendingFork and now.usedTokens ~= used_tokens then
      export(usage, action)
    else
      action(fork)
    end
  end)
end

---Writes the pending fork and offers to resume it.
---@param usage compaction.Usage
---@param outcome? compaction.Outcome The compaction that has just made the fork.
function M.offer(usage, outcome)
  export(usage, function(fork, used_tokens)
    if outcome then
      notify.warnings(outcome)
    end
    if not fork.resumeCommand then
      return notify.info("Wrote " .. fork.path)
    end
    local sizes = outcome and (" (%s)"):format(format.size_change(outcome)) or ""
    notify.clear_message_area()
    vim.ui.select(CHOICES, {
      prompt = ("Fork ready%s. Quit the old %s first:"):format(sizes, format.source_name(usage)),
      kind = "compaction.fork",
      format_item = function(choice)
        return choice.label
      end,
    }, function(choice)
      if choice then
        -- The fork is a new conversation, so the meter must not stay on the old one.
        state.choose(nil)
        with_latest_fork(usage, fork, used_tokens, choice.action)
      else
        notify.info("The fork is saved. :Compaction resume offers it again.")
      end
    end)
  end)
end

---@param usage compaction.Usage
function M.resume(usage)
  if usage.pendingFork then
    M.offer(usage)
  elseif usage.followed then
    notify.info("There is no fork yet. :Compaction compact makes one.")
  else
    notify.info("This chat is compacted in place, so there is nothing to resume.")
  end
end

return M
