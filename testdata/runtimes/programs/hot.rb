# Spends its time in hot_loop.
def hot_loop(count)
  total = i = 0
  total = (total * 31 + i) & 8191 while (i += 1) < count
  total
end

20_000.times { hot_loop(10_000) }
