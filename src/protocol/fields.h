#pragma once

// How each schema type is written (`put`) and read (`get`). Generated code is calls to these.

#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {

template <typename T>
concept Struct = requires(T value, Reader& in) { value.decode(in); };

// Numbers

template <std::integral T>
void put(Writer& out, T value) {
  out.integer(value);
}
template <std::integral T>
void get(Reader& in, T& value) {
  value = in.integer<T>();
}

inline void put(Writer& out, double value) { out.integer(std::bit_cast<std::uint64_t>(value)); }
inline void get(Reader& in, double& value) {
  value = std::bit_cast<double>(in.integer<std::uint64_t>());
}

inline void put(Writer& out, bool value) { out.integer<std::int8_t>(value ? 1 : 0); }
inline void get(Reader& in, bool& value) { value = in.integer<std::int8_t>() != 0; }

template <Enum T>
void put(Writer& out, T value) {
  out.integer(raw(value));
}
template <Enum T>
void get(Reader& in, T& value) {
  value = T{in.integer<std::underlying_type_t<T>>()};
}

template <Enum T>
void put(Writer& out, const std::optional<T>& value) {
  put(out, value.value_or(T{-1}));
}
template <Enum T>
void get(Reader& in, std::optional<T>& value) {
  get(in, value.emplace());
  if (value == T{-1}) value.reset();
}

inline void put(Writer& out, const Uuid& id) {
  out.integer(id.high);
  out.integer(id.low);
}
inline void get(Reader& in, Uuid& id) {
  get(in, id.high);
  get(in, id.low);
}

inline void put(Writer& out, const PartitionId& id) {
  put(out, id.topic);
  put(out, id.index);
}
inline void get(Reader& in, PartitionId& id) {
  get(in, id.topic);
  get(in, id.index);
}

// Structs

template <Struct T>
void put(Writer& out, const T& value) {
  value.encode(out);
}
template <Struct T>
void get(Reader& in, T& value) {
  value.decode(in);
}

template <Struct T>
void put(Writer& out, const std::optional<T>& value) {
  out.integer<std::int8_t>(value ? 1 : -1);
  if (value) value->encode(out);
}
template <Struct T>
void get(Reader& in, std::optional<T>& value) {
  value.reset();
  if (in.integer<std::int8_t>() >= 0) value.emplace(T{}).decode(in);
}

// Strings, bytes and arrays: a length, which may say null, and then the content

inline void put_content(Writer& out, const std::string& text) { out.copy(as_bytes(text)); }
inline void get_content(Reader& in, std::string& text, std::size_t length) {
  // The limit of the classic encoding, so that any string can be echoed in any version.
  if (length > INT16_MAX) in.fail("a string is longer than 32767 bytes");
  text = as_text(in.view(length));
}

inline void put_content(Writer& out, const Bytes& bytes) { out.splice(Payload{bytes}); }
inline void get_content(Reader& in, Bytes& bytes, std::size_t length) { bytes = in.bytes(length); }

inline void put_content(Writer& out, const Payload& records) { out.splice(records); }
inline void get_content(Reader& in, Payload& records, std::size_t length) {
  records = Payload{in.bytes(length)};
}

template <typename T>
void put_content(Writer& out, const std::vector<T>& elements);
template <typename T>
void get_content(Reader& in, std::vector<T>& elements, std::size_t count);

template <typename T>
concept Sized = requires(const T& value, Writer& out) {
  value.size();
  put_content(out, value);
};

template <Sized T>
using ClassicLength = std::conditional_t<std::same_as<T, std::string>, std::int16_t, std::int32_t>;

template <Sized T>
void put(Writer& out, const T& value) {
  out.length<ClassicLength<T>>(value.size());
  put_content(out, value);
}
template <Sized T>
void get(Reader& in, T& value) {
  const auto length = in.length<ClassicLength<T>>();
  if (!length) in.fail("a field that may not be null is null");
  get_content(in, value, length.value_or(0));
}

template <Sized T>
void put(Writer& out, const std::optional<T>& value, bool null_allowed = true) {
  if (value) return put(out, *value);
  out.length<ClassicLength<T>>(null_allowed ? std::nullopt : std::optional<std::size_t>{0});
}
template <Sized T>
void get(Reader& in, std::optional<T>& value, bool null_allowed = true) {
  if (!null_allowed) return get(in, value.emplace());
  value.reset();
  if (const auto length = in.length<ClassicLength<T>>()) get_content(in, value.emplace(), *length);
}

template <typename T>
void put_content(Writer& out, const std::vector<T>& elements) {
  for (const T& element : elements) put(out, element);
}
template <typename T>
void get_content(Reader& in, std::vector<T>& elements, std::size_t count) {
  elements.clear();
  if (!in.admit_elements(count)) return;
  // The count is only a claim until the elements have been read.
  elements.reserve(std::min<std::size_t>(count, 1024));
  while (elements.size() < count && in.ok()) get(in, elements.emplace_back());
}

template <typename T>
void put_tagged(Writer& out, std::uint32_t tag, const T& value) {
  Writer field(out.encoding());
  put(field, value);
  out.unsigned_varint(tag);
  out.unsigned_varint(field.size());
  out.splice(std::move(field).finish());
}

}  // namespace paceline
