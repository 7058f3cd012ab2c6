<?php // Spends its time in hot_loop.
function hot_loop($count) {
    $total = 0;
    for ($i = 0; $i < $count; $i++) $total = ($total * 31 + $i) % 9973;
    return $total;
}

for ($round = 0; $round < 1000; $round++) hot_loop(100000);
