// Plans what a transfer asks the host's cache for.
#include "execution/prefetch.hpp"

#include <utility>

namespace tilelab::internal {

PrefetchPlan::PrefetchPlan(const Storage& storage, const Box& box, int64_t tensor_bytes) {
  // The host's L2 holds a smaller tensor anyway, and must hold two sets of bands of each larger one.
  constexpr int64_t smallest_tensor = 1 << 20;
  constexpr int64_t most_bytes = 128 << 10;
  constexpr int64_t most_bands = 64;
  if (tensor_bytes < smallest_tensor) return;
  const int last = box.rank() - 1;
  const int size = storage.element_size();
  const int64_t row_bytes = box.shape[last] * size;
  const int64_t pitch = last > 0 ? storage.strides()[last - 1] * size : row_bytes;
  Shape planes = box.shape.with(last, 1);
  band_bytes = reach = row_bytes;
  if (volume(planes) * pitch <= most_bytes) {
    // Whole planes lie back to back, and make one band.
    band_bytes = reach = pitch;
    for (int axis = last - 1; axis >= 0 && band_bytes == storage.strides()[axis] * size; --axis)
      band_bytes *= std::exchange(planes[axis], 1);
  }
  if (volume(planes) > most_bands) return;
  for_each_index(planes, [&](const Dims& plane) { bands.push_back(storage.address(plane) + band_bytes); });
}

}  // namespace tilelab::internal
