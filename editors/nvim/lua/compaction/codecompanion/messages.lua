-- Converts between CodeCompanion's messages and the `openai` format.
local M = {}

---@class compaction.ChatMessage
---@field role string
---@field content? string
---@field reasoning? string|table
---@field tools? { calls?: table[], call_id?: string, is_error?: boolean }
---@field context? { mimetype?: string, path?: string }
---@field _meta? { tag?: string, cumulative_tokens?: integer }

---System prompts and rules can appear anywhere in a chat, and must never be summarised.
---@param message compaction.ChatMessage
---@return boolean
local function is_system_or_rules(message)
  return message.role == "system" or vim.tbl_get(message, "_meta", "tag") == "rules"
end

---@param call table
---@return table
local function tool_call(call)
  local arguments = call["function"].arguments or ""
  return {
    id = call.call_id or call.id,
    type = "function",
    ["function"] = {
      name = call["function"].name,
      arguments = type(arguments) == "string" and arguments or vim.json.encode(arguments),
    },
  }
end

---@param message compaction.ChatMessage
---@return string|table[]
local function user_content(message)
  local tag, context = vim.tbl_get(message, "_meta", "tag"), message.context or {}
  if tag == "image" then
    return {
      { type = "image_url", image_url = { url = ("data:%s;base64,%s"):format(context.mimetype, message.content) } },
    }
  elseif tag == "document" then
    -- The content is base64, so its length is no guide to its tokens. The provider's usage figure includes them.
    return ("[Document: %s]"):format(context.path)
  end
  return message.content or ""
end

---Signed thinking is sent as a block, so that the server can drop it when a compaction invalidates its signature.
---@param message compaction.ChatMessage
---@return string|table[]
local function assistant_content(message)
  local reasoning, content = message.reasoning, message.content or ""
  local signature = type(reasoning) == "table" and vim.tbl_get(reasoning, "_data", "signature")
  local thinking = signature
    and { type = "thinking", thinking = vim.tbl_get(message, "reasoning", "content"), signature = signature }
  return thinking and { thinking, { type = "text", text = content } } or content
end

---Converts a chat for the server. Each message other than a system message gets a `position` field, which the server
---returns unchanged, so that `from_context` can find the original.
---@param messages compaction.ChatMessage[]
---@return table[] history
---@return string[] failed_calls
function M.to_history(messages)
  local system_messages, turns, failed_calls, unanswered = {}, {}, {}, {}
  for _, message in ipairs(messages) do
    local tools = message.tools or {}
    local turn = { role = "user", content = message.content or "", position = #turns + 1 }
    if is_system_or_rules(message) then
      table.insert(system_messages, { role = "system", content = turn.content })
    else
      if message.role == "llm" then
        turn.role, turn.content = "assistant", assistant_content(message)
        turn.tool_calls = tools.calls and tools.calls[1] and vim.tbl_map(tool_call, tools.calls)
        unanswered = vim.list_slice(turn.tool_calls or {})
      elseif tools.call_id or (message.role == "tool" and unanswered[1]) then
        -- Ollama's tool results have no call id. They come in the same order as the calls.
        local next_call = table.remove(unanswered, 1)
        turn.role, turn.tool_call_id = "tool", tools.call_id or next_call.id
        if tools.is_error then
          table.insert(failed_calls, turn.tool_call_id)
        end
      else
        turn.content = user_content(message)
      end
      table.insert(turns, turn)
    end
  end
  return vim.list_extend(system_messages, turns), failed_calls
end

---Applies a context to the outgoing messages: drops the summarised ones, and adds the summary and the placeholders.
---@param messages compaction.ChatMessage[] The chat's messages.
---@param outgoing compaction.ChatMessage[] The same messages in the request, with the adapter's role names.
---@param context compaction.Context
---@param user_role string
---@return compaction.ChatMessage[]
function M.from_context(messages, outgoing, context, user_role)
  local kept, turns = {}, {}
  for index, message in ipairs(messages) do
    table.insert(is_system_or_rules(message) and kept or turns, outgoing[index])
  end
  for _, message in ipairs(context.messages) do
    local turn = turns[message.position]
    if turn then
      if message.role == "tool" then
        turn.content = message.content
      elseif vim.tbl_get(message, "content", 1, "type") == "text" then
        turn.reasoning = nil
      end
      table.insert(kept, turn)
    elseif message.role == "user" then
      table.insert(kept, { role = user_role, content = message.content, opts = { visible = false }, _meta = {} })
    end
  end
  return kept
end

return M
