// Templates, lambdas and local classes, which give deep inlining and functions nested in others.
#include <algorithm>
#include <iostream>
#include <map>
#include <string>
#include <vector>

int main(int count, char **arguments)
{
    struct by_length {
        __attribute__((noinline)) bool operator()(const std::string &left, const std::string &right) const
        {
            return left.size() < right.size();
        }
    };
    std::vector<std::string> words(arguments, arguments + count);
    std::stable_sort(words.begin(), words.end(), by_length());
    std::map<std::string, int> counts;
    std::for_each(words.begin(), words.end(), [&](const std::string &word) { counts[word]++; });
    for (const auto &entry : counts)
        std::cout << entry.first << ' ' << entry.second << '\n';
}
