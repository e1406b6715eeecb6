-- The tool with which a chat's model reads what was summarised or cleared.
local M = {}

-- A long message is returned in pages, so that recalling it does not fill the context again.
local MAX_TOKENS = 4000

M.SCHEMA = {
  type = "function",
  ["function"] = {
    name = "recall",
    description = "Read earlier messages of this conversation that were summarised or cleared. Give an id or a query.",
    parameters = {
      type = "object",
      properties = {
        id = { type = "string", description = "A message's id, such as m41." },
        offset = { type = "integer", description = "With an id: where to go on in a long message." },
        query = { type = "string", description = "Words to look for." },
      },
    },
  },
}

---Some models send null or "" for the arguments that they do not use.
---@param value any
---@return any
local function nil_if_empty(value)
  return value ~= vim.NIL and value ~= "" and value or nil
end

---@param tool table
---@param results string[]
---@param meta { tools: { chat: table } }
local function add_output(tool, results, meta)
  meta.tools.chat:add_tool_output(tool, results[#results], "Recalled earlier messages")
end

---@param conversation_of fun(chat: table): compaction.Conversation
---@return table
function M.new(conversation_of)
  ---@param tools { chat: table }
  ---@param arguments table
  ---@param runner { output_cb: fun(output: table) }
  local function run(tools, arguments, runner)
    local id = nil_if_empty(arguments.id)
    local params = id and { id = id, offset = nil_if_empty(arguments.offset), maxTokens = MAX_TOKENS }
      or { query = nil_if_empty(arguments.query) }
    conversation_of(tools.chat):request("conversation/recall", params, function(err, result)
      if err then
        return runner.output_cb({ status = "error", data = err.message })
      end
      local hits = vim.tbl_map(function(hit)
        local rest = hit.nextOffset and ("\n[More from offset %d]"):format(hit.nextOffset) or ""
        return ("[%s, %s]\n%s%s"):format(hit.id, hit.role, hit.text, rest)
      end, result.hits)
      runner.output_cb({ status = "success", data = hits[1] and table.concat(hits, "\n\n") or "No message matches." })
    end)
  end
  return { name = "recall", schema = M.SCHEMA, cmds = { run }, output = { success = add_output, error = add_output } }
end

return M
