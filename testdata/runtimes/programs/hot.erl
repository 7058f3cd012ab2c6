%% Spends its time in hot_loop.
-module(hot).
-export([main/0]).

hot_loop(0, Total) -> Total;
hot_loop(Count, Total) -> hot_loop(Count - 1, (Total * 31 + Count) rem 9973).

main() -> hot_loop(150000000, 0), halt().
