#pragma once

#include <string>
#include <vector>

#include "ir/expr.h"
#include "triton/ttir/module.h"

namespace lw::triton {

/// A block of values as a function of its subscripts. Nothing is computed until a nest asks for it.
struct Tensor {
  Extents shape;
  Expr element;       ///< Over the names axisName(). It names no axis of extent 1.
  std::string array;  ///< Of pointers, whose elements are I64 offsets into it.
};

std::string axisName(size_t axis);
/// The subscript along an axis; 0 if the axis has one element.
Affine along(const Extents& shape, size_t axis);
int64_t elementCount(const Extents& shape);
/// The place of an element in row-major order.
Affine flatPlace(const Extents& shape);

/// The tensor whose elements are those of `source` at these subscripts, one for each of its axes.
Tensor viewOf(const Tensor& source, Extents shape, const std::vector<Affine>& subscripts);
/// `width` elements along an axis, from `start`.
Tensor sliceOf(const Tensor& source, size_t axis, const Affine& start, int64_t width = 1);
/// Axis `a` of the result is axis `order[a]` of the source.
Tensor permuted(const Tensor& source, const std::vector<int64_t>& order);
/// Nothing if an axis of the new shape would run across several that the elements name.
std::optional<Tensor> reshaped(const Tensor& source, const Extents& shape);

bool isUniform(const Expr& element);
/// The element of one of the caller's arrays.
Expr inArray(const std::string& array, Type type, Expr offset);
bool isInArray(const Expr& expr);
/// Whether an offset is certainly the named index, plus what does not change with it.
bool countsUp(const Expr& offset, const std::string& index);
/// Whether an element of one of the caller's arrays, or of a block, mostly moves by 1 along the
/// axis.
bool walksAlong(const Expr& element, size_t axis);

/// Roughly the vector operations in an element. Arithmetic on subscripts and masks counts for
/// nothing, since it shows how memory is walked and mostly vanishes from whole tiles.
int weightOf(const Tensor& tensor);
int nodeCount(const Expr& expr);

}  // namespace lw::triton
