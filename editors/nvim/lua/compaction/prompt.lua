-- `vim.ui.select` and `vim.ui.input`, but the callback does not run if the user cancels.
local M = {}

---@generic T
---@param items T[]
---@param options { prompt: string, kind?: string, format_item?: fun(item: T): string }
---@param on_choice fun(item: T)
function M.select(items, options, on_choice)
  vim.ui.select(items, options, function(item)
    if item then
      on_choice(item)
    end
  end)
end

---A blank answer counts as cancelling.
---@param options { prompt: string, default?: string }
---@param on_answer fun(answer: string)
function M.input(options, on_answer)
  vim.ui.input(options, function(answer)
    if answer and answer:find("%S") then
      on_answer(vim.trim(answer))
    end
  end)
end

return M
