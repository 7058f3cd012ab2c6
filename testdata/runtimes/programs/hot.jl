# Spends its time in hot_loop.
@noinline function hot_loop(count)
    total = 0
    for i in 1:count total = (total * 31 + i) % 9973 end
    return total
end

exit(hot_loop(250_000_000) < 0 ? 1 : 0)
