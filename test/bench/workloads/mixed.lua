-- A mixed load for Lua: tables, sorting, strings, patterns, errors and recursion.
local function fib(n)
  return n < 2 and n or fib(n - 1) + fib(n - 2)
end

local total = 0
for round = 1, 30 do
  local rows, parts = {}, {}
  for i = 1, 3000 do rows[i] = {id = (i * 7919 + round) % 1000, name = "item" .. i} end
  table.sort(rows, function(a, b) return a.id < b.id end)
  for i, row in ipairs(rows) do parts[i] = string.format("%d:%s", row.id, row.name) end
  for word in table.concat(parts, ","):gmatch("item%d*7") do total = total + #word end
  for _ = 1, 50 do
    if not pcall(error, "x") then total = total + 1 end
  end
  total = total + fib(21)
end
print(total)
