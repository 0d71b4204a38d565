#include "arguments.h"

namespace nb = nanobind;

namespace lw::triton {
namespace {

/// Widens the bytes of an array by one of its axes.
void addAxis(lw_slot& slot, int64_t extent, int64_t strideBytes, bool& isEmpty) {
  isEmpty = isEmpty || extent == 0;
  (strideBytes < 0 ? slot.first : slot.end) += (extent - 1) * strideBytes;
}

/// Null if there is none. The name is interned once, and lives as long as the process.
struct AttributeName {
  explicit AttributeName(const char* text) : name(PyUnicode_InternFromString(text)) {}

  nb::object of(nb::handle object) const {
    PyObject* value = PyObject_GetAttr(object.ptr(), name);
    if (!value) PyErr_Clear();
    return nb::steal(value);
  }

  nb::object call(nb::handle object) const {
    PyObject* value = PyObject_CallMethodNoArgs(object.ptr(), name);
    if (!value) throw nb::python_error();
    return nb::steal(value);
  }

  PyObject* name;
};

}  // namespace

LaunchArguments::LaunchArguments(const nb::tuple& values, const nb::callable& expand) {
  entries_.reserve(values.size());
  key_.reserve(64);
  for (const nb::handle value : values) add(value, expand);
}

void LaunchArguments::add(nb::handle value, const nb::callable& expand) {
  PyObject* object = value.ptr();
  if (PyLong_Check(object)) return addInteger(value);
  if (PyFloat_Check(object) || value.is_none()) {
    key_ += value.is_none() ? 'n' : 'f';
    entries_.push_back({{.real = value.is_none() ? 0 : PyFloat_AS_DOUBLE(object)}});
  } else if (PyTuple_Check(object)) {
    key_ += '(';
    for (const nb::handle part : nb::borrow<nb::tuple>(value)) add(part, expand);
    key_ += ')';
  } else if (!addBuffer(value) && !addTensor(value)) {
    const nb::object expanded = expand(value);
    key_ += nb::cast<nb::str>(expanded[0]).c_str();
    add(nb::object(expanded[1]), expand);
  }
}

void LaunchArguments::addInteger(nb::handle value) {
  int overflows = 0;
  int64_t whole = PyLong_AsLongLongAndOverflow(value.ptr(), &overflows);
  if (overflows != 0) whole = static_cast<int64_t>(PyLong_AsUnsignedLongLong(value.ptr()));
  if (whole == -1 && PyErr_Occurred()) throw nb::python_error();
  const bool isNarrow = whole == static_cast<int32_t>(whole);
  key_ += PyBool_Check(value.ptr()) ? 'b'
          : overflows != 0          ? 'u'
          : whole == 1              ? '1'
          : isNarrow                ? 'i'
                                    : 'l';
  entries_.push_back({{.whole = whole, .real = static_cast<double>(whole)}});
}

bool LaunchArguments::addBuffer(nb::handle value) {
  // Scalars and strings may be buffers too.
  static PyTypeObject* const kArray = reinterpret_cast<PyTypeObject*>(
      nb::object(nb::module_::import_("numpy").attr("ndarray")).release().ptr());
  Py_buffer view;
  if (!PyObject_TypeCheck(value.ptr(), kArray)) return false;
  if (PyObject_GetBuffer(value.ptr(), &view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    return false;
  }
  if (view.format[0] == '>') {
    PyBuffer_Release(&view);
    throw nb::type_error("is big-endian; convert it with astype");
  }
  Entry entry{{.whole = reinterpret_cast<int64_t>(view.buf), .end = view.itemsize},
              view.readonly != 0};
  bool isEmpty = false;
  for (int axis = 0; axis < view.ndim; ++axis)
    addAxis(entry.slot, view.shape[axis], view.strides[axis], isEmpty);
  if (isEmpty) entry.slot.first = entry.slot.end = 0;
  key_ += '*';
  key_ += view.format;
  key_ += ' ';
  PyBuffer_Release(&view);
  addArray(entry);
  return true;
}

bool LaunchArguments::addTensor(nb::handle value) {
  static const AttributeName kIsCpu("is_cpu"), kType("dtype"), kShape("shape"), kStride("stride"),
      kAddress("data_ptr"), kItemSize("itemsize");
  if (!kIsCpu.of(value).is(Py_True)) return false;
  const nb::object type = kType.of(value), shape = kShape.of(value), strides = kStride.call(value);
  const auto size = nb::cast<int64_t>(kItemSize.of(type));
  Entry entry{{.whole = nb::cast<int64_t>(kAddress.call(value)), .end = size}};
  bool isEmpty = false;
  for (Py_ssize_t axis = 0; axis < PyTuple_Size(strides.ptr()); ++axis)
    addAxis(entry.slot, nb::cast<int64_t>(nb::handle(PyTuple_GetItem(shape.ptr(), axis))),
            size * nb::cast<int64_t>(nb::handle(PyTuple_GetItem(strides.ptr(), axis))), isEmpty);
  if (isEmpty) entry.slot.first = entry.slot.end = 0;
  // torch has one object for each type.
  const auto identity = reinterpret_cast<uintptr_t>(type.ptr());
  key_ += 't';
  key_.append(reinterpret_cast<const char*>(&identity), sizeof identity);
  addArray(entry);
  return true;
}

void LaunchArguments::addArray(Entry entry) {
  arrayBytes_ += entry.slot.end - entry.slot.first;
  entries_.push_back(entry);
}

}  // namespace lw::triton
