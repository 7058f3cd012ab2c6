/* A member whose name does not fit an archive's header, with an inlined template. */
namespace sums
{
template <class Number> Number twice(Number value)
{
    static volatile Number last;
    last = value;
    return last + value;
}
} // namespace sums

extern "C" int long_named(int value)
{
    return sums::twice(value) + 1;
}
