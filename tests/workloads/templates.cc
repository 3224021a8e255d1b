/* A long compile: COPIES instances of containers and algorithms, for the compiler to chew on. */
#include <algorithm>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#ifndef COPIES
#define COPIES 1
#endif

template <int N> struct Item {
	std::string name;
	int rank;
	bool operator<(const Item &other) const
	{
		return rank % (N + 2) < other.rank % (N + 2);
	}
};

template <int N> std::size_t churn(int count)
{
	std::vector<Item<N>> items;
	std::map<Item<N>, int> ordered;
	std::unordered_map<std::string, Item<N>> named;
	for (int i = 0; i < count; i++)
		items.push_back({std::to_string(i), i});
	std::stable_sort(items.begin(), items.end());
	for (const auto &item : items)
		named[item.name].rank = ordered[item]++;
	return named.size();
}

template <int... N> std::size_t churn_all(int count, std::integer_sequence<int, N...>)
{
	std::size_t sizes[] = {churn<N>(count)...};
	return *std::max_element(std::begin(sizes), std::end(sizes));
}

std::size_t entry(int count)
{
	return churn_all(count, std::make_integer_sequence<int, COPIES>());
}
