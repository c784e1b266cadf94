// The loops that run float operations over rows and planes.
#if defined(TILELAB_VECTOR_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef TILELAB_VECTOR_LOOPS_INL
#undef TILELAB_VECTOR_LOOPS_INL
#else
#define TILELAB_VECTOR_LOOPS_INL
#endif

#include <array>

#include "execution/vector/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tilelab::internal::HWY_NAMESPACE {

/// Stores `source.at(column)` along a row. The last pair overlaps the one before, so that none passes the row's end.
/// The last pair is computed first, as `dst` may be what `source` reads.
template <typename Out, bool Exact, typename Source>
HWY_INLINE void write_row(int64_t columns, std::byte* dst, const Source& source) {
  const int64_t last = columns - pair_lanes;
  const Pair ending = source.at(last);
  for (int64_t column = 0; column < last; column += pair_lanes) {
    Out::template store<Exact>(source.at(column), dst + column * Out::Format::size);
  }
  Out::template store<Exact>(ending, dst + last * Out::Format::size);
}

template <typename In>
struct DenseRow {
  const std::byte* start;

  HWY_INLINE Pair at(int64_t column) const { return In::load(start + column * In::Format::size); }
};

template <typename Format>
struct RepeatedElement {
  explicit HWY_INLINE RepeatedElement(const std::byte* element)
      : value(hn::Set(FloatTag(), hn::GetLane(with_canonical_nan(Format::load(SingleTag(), element))))) {}

  HWY_INLINE Pair at(int64_t /*column*/) const { return {value, value}; }

  Floats value;
};

template <typename Operation, typename In>
struct UnaryRow {
  DenseRow<In> a;

  HWY_INLINE Pair at(int64_t column) const { return apply_to_pairs<Operation>(a.at(column)); }
};

template <typename Operation, typename In, typename Second>
struct BinaryRow {
  DenseRow<In> a;
  Second b;

  HWY_INLINE Pair at(int64_t column) const { return apply_to_pairs<Operation>(a.at(column), b.at(column)); }
};

template <typename Operation, typename In, typename Out>
void map_unary(const MapRows& shape, std::byte* dst, const std::byte* a, const std::byte* /*b*/) {
  const auto [rows, columns, dst_row_step, a_row_step, b_row_step] = shape;
  constexpr bool exact = Operation::exact && std::is_same_v<In, Out>;
  for (int64_t row = 0; row < rows; ++row) {
    write_row<Out, exact>(columns, dst + row * dst_row_step, UnaryRow<Operation, In>{{a + row * a_row_step}});
  }
}

template <typename Operation, typename Layout, typename Second>
void map_binary(const MapRows& shape, std::byte* dst, const std::byte* a, const std::byte* b) {
  const auto [rows, columns, dst_row_step, a_row_step, b_row_step] = shape;
  for (int64_t row = 0; row < rows; ++row) {
    const BinaryRow<Operation, Layout, Second> source{{a + row * a_row_step}, Second{b + row * b_row_step}};
    write_row<Layout, false>(columns, dst + row * dst_row_step, source);
  }
}

template <typename Operation>
HWY_INLINE Pair identity_pair() {
  return {from_bits(FloatTag(), Operation::identity), from_bits(FloatTag(), Operation::identity)};
}

template <typename Operation>
HWY_INLINE hn::Vec<SingleTag> starting_value(const std::byte* result, bool resume) {
  return resume ? Fp32::load(SingleTag(), result) : from_bits(SingleTag(), Operation::identity);
}

/// For any steps: one result at a time, term by term.
template <typename Operation, typename Format>
void fold_singly(const FoldPlane& shape, std::byte* dst, const std::byte* a, bool resume) {
  const auto [results, dst_step, a_step, terms, term_step] = shape;
  for (int64_t result = 0; result < results; ++result) {
    auto total = starting_value<Operation>(dst + result * dst_step, resume);
    for (int64_t term = 0; term < terms; ++term) {
      total = Operation::apply(total, Format::load(SingleTag(), a + result * a_step + term * term_step));
    }
    Fp32::store(total, dst + result * dst_step);
  }
}

template <typename Operation, typename Format>
struct FoldedColumns {
  const FoldPlane& plane;
  const std::byte* a;
  DenseRow<Halves<Fp32>> earlier;
  bool resume;

  HWY_INLINE Pair at(int64_t column) const {
    Pair totals = resume ? earlier.at(column) : identity_pair<Operation>();
    for (int64_t term = 0; term < plane.terms; ++term) {
      totals = apply_to_pairs<Operation>(totals, DenseRow<Halves<Format>>{a + term * plane.term_step}.at(column));
    }
    return totals;
  }
};

/// For a dense run of results: one in each lane, term by term.
template <typename Operation, typename Format>
void fold_columns(const FoldPlane& plane, std::byte* dst, const std::byte* a, bool resume) {
  write_row<Halves<Fp32>, false>(plane.results, dst, FoldedColumns<Operation, Format>{plane, a, {dst}, resume});
}

/// `simd_run` partial results, of which number i takes element i of each run of a row.
template <typename Operation, typename Layout>
class PartialResults {
 public:
  HWY_INLINE PartialResults() {
    for (Pair& pair : pairs_) pair = identity_pair<Operation>();
  }

  HWY_INLINE void take(const std::byte* run) {
    for (int64_t pair = 0; pair < count; ++pair) {
      pairs_[pair] = apply_to_pairs<Operation>(pairs_[pair], DenseRow<Layout>{run}.at(pair * pair_lanes));
    }
  }

  /// Leaves out the run's first `skipped` elements.
  HWY_INLINE void take_end(const std::byte* run, int64_t skipped) {
    const FloatTag tag;
    const Floats identity = from_bits(tag, Operation::identity);
    const Floats index = hn::Iota(tag, 0);
    const Floats first_position = Layout::interleaved ? hn::Add(index, index) : index;
    const Floats second_position = hn::Add(first_position, hn::Set(tag, Layout::interleaved ? 1 : lanes));
    for (int64_t pair = 0; pair < count; ++pair) {
      const Pair values = DenseRow<Layout>{run}.at(pair * pair_lanes);
      const Floats start = hn::Set(tag, static_cast<float>(skipped - pair * pair_lanes));
      const Pair kept{hn::IfThenElse(hn::Lt(first_position, start), identity, values.first),
                      hn::IfThenElse(hn::Lt(second_position, start), identity, values.second)};
      pairs_[pair] = apply_to_pairs<Operation>(pairs_[pair], kept);
    }
  }

  /// Folds the upper half of the partial results onto the lower, until one is left.
  HWY_INLINE hn::Vec<SingleTag> total() {
    for (int64_t half = count / 2; half > 0; half /= 2) {
      for (int64_t pair = 0; pair < half; ++pair) {
        pairs_[pair] = apply_to_pairs<Operation>(pairs_[pair], pairs_[pair + half]);
      }
    }
    if constexpr (Layout::interleaved) {
      return Operation::apply(fold_lanes(pairs_[0].first), fold_lanes(pairs_[0].second));
    } else {
      return fold_lanes(Operation::apply(pairs_[0].first, pairs_[0].second));
    }
  }

 private:
  static constexpr int64_t count = simd_run / pair_lanes;

  template <typename V>
  static HWY_INLINE hn::Vec<SingleTag> fold_lanes(V values) {
    if constexpr (std::is_same_v<V, hn::Vec<SingleTag>>) {
      return values;
    } else {
      const hn::Half<hn::DFromV<V>> half;
      return fold_lanes(Operation::apply(LowerHalf(half, values), UpperHalf(half, values)));
    }
  }

  std::array<Pair, count> pairs_;
};

/// For a dense run of terms. The last run of a ragged row overlaps the one before.
template <typename Operation, typename Format>
void fold_rows(const FoldPlane& shape, std::byte* dst, const std::byte* a, bool resume) {
  const auto [results, dst_step, a_step, terms, term_step] = shape;
  const int64_t last = terms - simd_run;
  for (int64_t result = 0; result < results; ++result) {
    const std::byte* row = a + result * a_step;
    PartialResults<Operation, AnyOrder<Format>> partials;
    int64_t term = 0;
    for (; term <= last; term += simd_run) partials.take(row + term * Format::size);
    if (term < terms) partials.take_end(row + last * Format::size, term - last);
    std::byte* target = dst + result * dst_step;
    Fp32::store(Operation::apply(starting_value<Operation>(target, resume), partials.total()), target);
  }
}

}  // namespace tilelab::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
