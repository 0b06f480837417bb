#include "protocol/compression.h"

#define ZLIB_CONST
#include <lz4frame.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "base/result.h"

namespace paceline {
namespace {

// Collects decompressed bytes, growing as they really arrive.
class Inflated {
 public:
  Inflated(std::size_t compressed_size, std::size_t limit)
      : first_capacity_((4 * compressed_size) + (4 * kib)), limit_(limit) {}

  // At least `wanted` bytes to write into.
  Refusable<MutableByteView> room(std::size_t wanted = 1) {
    if (wanted > buffer_.size() - size_) {
      // One byte over the limit lets a codec find the end of a stream that is exactly that long.
      if (size_ + wanted > limit_ + 1) return too_large();
      const std::size_t doubled = std::max({first_capacity_, 2 * buffer_.size(), size_ + wanted});
      const Bytes larger = Bytes::uninitialised(std::min(doubled, limit_ + 1));
      std::copy_n(buffer_.data(), size_, larger.writable().data());
      buffer_ = larger;
    }
    return buffer_.writable().subspan(size_);
  }
  void wrote(std::size_t length) { size_ += length; }

  Refusable<Bytes> finish() const {
    if (size_ > limit_) return too_large();
    return buffer_.slice(0, size_);
  }

 private:
  std::unexpected<Refusal> too_large() const {
    return refuse(ErrorCode::message_too_large, "The batch decompresses to more than {} bytes.",
                  limit_);
  }

  Bytes buffer_;
  std::size_t size_ = 0;
  std::size_t first_capacity_;
  std::size_t limit_;
};

std::unexpected<Refusal> undecodable(std::string_view codec) {
  return refuse(ErrorCode::invalid_record, "The batch's records are not valid {} data.", codec);
}

char* chars(MutableByteView bytes) { return reinterpret_cast<char*>(bytes.data()); }

constexpr int gzip_window_bits = MAX_WBITS + 16;

Refusable<> inflate_gzip(ByteView input, Inflated& output) {
  z_stream stream{};
  INVARIANT(inflateInit2(&stream, gzip_window_bits) == Z_OK, "zlib did not start");
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> cleanup(&stream, inflateEnd);
  stream.next_in = input.data();
  stream.avail_in = static_cast<uInt>(input.size());
  for (;;) {
    const MutableByteView room = TRY(output.room());
    stream.next_out = room.data();
    stream.avail_out = static_cast<uInt>(room.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    output.wrote(room.size() - stream.avail_out);
    if (status == Z_STREAM_END) {
      if (stream.avail_in == 0) return {};
      inflateReset(&stream);  // Another gzip member follows.
    } else if (status != Z_OK) {
      return undecodable("gzip");
    }
  }
}

Refusable<> inflate_snappy_block(ByteView block, Inflated& output) {
  const std::string_view input = as_text(block);
  std::size_t length = 0;
  if (!snappy::GetUncompressedLength(input.data(), input.size(), &length) ||
      !snappy::RawUncompress(input.data(), input.size(), chars(TRY(output.room(length))))) {
    return undecodable("snappy");
  }
  output.wrote(length);
  return {};
}

// Java clients send blocks inside snappy-java's framing; librdkafka sends one bare block.
constexpr std::string_view snappy_java_header{"\x82SNAPPY\0\0\0\0\1\0\0\0\1", 16};

Refusable<> inflate_snappy(ByteView input, Inflated& output) {
  const std::string_view magic = snappy_java_header.substr(0, 8);
  if (!as_text(input).starts_with(magic)) return inflate_snappy_block(input, output);
  while (!input.empty()) {
    if (input.size() >= snappy_java_header.size() && as_text(input).starts_with(magic)) {
      input = input.subspan(snappy_java_header.size());
      continue;
    }
    if (input.size() < 4) return undecodable("snappy");
    const auto length = load_big_endian<std::uint32_t>(input.data());
    if (length > input.size() - 4) return undecodable("snappy");
    TRY(inflate_snappy_block(input.subspan(4, length), output));
    input = input.subspan(4 + std::size_t{length});
  }
  return {};
}

Refusable<> inflate_lz4(ByteView input, Inflated& output) {
  LZ4F_dctx* context = nullptr;
  INVARIANT(LZ4F_createDecompressionContext(&context, LZ4F_VERSION) == 0, "lz4 did not start");
  const std::unique_ptr<LZ4F_dctx, decltype(&LZ4F_freeDecompressionContext)> cleanup(
      context, LZ4F_freeDecompressionContext);
  for (;;) {
    const MutableByteView room = TRY(output.room());
    std::size_t written = room.size();
    std::size_t read = input.size();
    const std::size_t expected =
        LZ4F_decompress(context, room.data(), &written, input.data(), &read, nullptr);
    if (LZ4F_isError(expected) != 0 || (read == 0 && written == 0)) return undecodable("lz4");
    output.wrote(written);
    input = input.subspan(read);
    if (expected == 0 && input.empty()) return {};
  }
}

Refusable<> inflate_zstd(ByteView compressed, Inflated& output) {
  thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                                  ZSTD_freeDCtx);
  ZSTD_DCtx_reset(context.get(), ZSTD_reset_session_only);
  ZSTD_inBuffer input{compressed.data(), compressed.size(), 0};
  for (;;) {
    const MutableByteView room = TRY(output.room());
    ZSTD_outBuffer target{room.data(), room.size(), 0};
    const std::size_t expected = ZSTD_decompressStream(context.get(), &target, &input);
    if (ZSTD_isError(expected) != 0) return undecodable("zstd");
    output.wrote(target.pos);
    if (input.pos < input.size) continue;
    if (expected == 0) return {};
    if (target.pos < target.size) return undecodable("zstd");
  }
}

Bytes deflate_gzip(ByteView plain) {
  z_stream stream{};
  INVARIANT(deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, gzip_window_bits, 8,
                         Z_DEFAULT_STRATEGY) == Z_OK,
            "zlib did not start");
  const Bytes output = Bytes::uninitialised(deflateBound(&stream, plain.size()));
  stream.next_in = plain.data();
  stream.avail_in = static_cast<uInt>(plain.size());
  stream.next_out = output.writable().data();
  stream.avail_out = static_cast<uInt>(output.size());
  INVARIANT(deflate(&stream, Z_FINISH) == Z_STREAM_END, "gzip overran its bound");
  deflateEnd(&stream);
  return output.slice(0, stream.total_out);
}

Bytes deflate_snappy(ByteView plain) {
  const std::size_t prefix = snappy_java_header.size() + 4;
  const Bytes output = Bytes::uninitialised(prefix + snappy::MaxCompressedLength(plain.size()));
  std::size_t length = 0;
  snappy::RawCompress(as_text(plain).data(), plain.size(), chars(output.writable()) + prefix,
                      &length);
  std::ranges::copy(snappy_java_header, chars(output.writable()));
  store_big_endian(&output.writable()[prefix - 4], static_cast<std::uint32_t>(length));
  return output.slice(0, prefix + length);
}

Bytes deflate_lz4(ByteView plain) {
  LZ4F_preferences_t preferences{};
  preferences.frameInfo.blockMode = LZ4F_blockIndependent;  // Java clients read no other kind.
  const Bytes output = Bytes::uninitialised(LZ4F_compressFrameBound(plain.size(), &preferences));
  const std::size_t length = LZ4F_compressFrame(output.writable().data(), output.size(),
                                                plain.data(), plain.size(), &preferences);
  INVARIANT(LZ4F_isError(length) == 0, "lz4: {}", LZ4F_getErrorName(length));
  return output.slice(0, length);
}

Bytes deflate_zstd(ByteView plain) {
  const Bytes output = Bytes::uninitialised(ZSTD_compressBound(plain.size()));
  const std::size_t length = ZSTD_compress(output.writable().data(), output.size(), plain.data(),
                                           plain.size(), ZSTD_CLEVEL_DEFAULT);
  INVARIANT(ZSTD_isError(length) == 0, "zstd: {}", ZSTD_getErrorName(length));
  return output.slice(0, length);
}

}  // namespace

std::optional<Codec> parse_codec(std::string_view name) {
  if (name == "none" || name == "uncompressed") return Codec::none;
  if (name == "gzip") return Codec::gzip;
  if (name == "snappy") return Codec::snappy;
  if (name == "lz4") return Codec::lz4;
  if (name == "zstd") return Codec::zstd;
  return std::nullopt;
}

Bytes compress(Codec codec, ByteView plain) {
  switch (codec) {
    case Codec::gzip:
      return deflate_gzip(plain);
    case Codec::snappy:
      return deflate_snappy(plain);
    case Codec::lz4:
      return deflate_lz4(plain);
    case Codec::zstd:
      return deflate_zstd(plain);
    case Codec::none:
      break;
  }
  return Bytes::copy_of(plain);
}

Refusable<Bytes> decompress(Codec codec, ByteView compressed, std::size_t limit) {
  Inflated output(compressed.size(), limit);
  switch (codec) {
    case Codec::none:
      return Bytes::copy_of(compressed);
    case Codec::gzip:
      TRY(inflate_gzip(compressed, output));
      return output.finish();
    case Codec::snappy:
      TRY(inflate_snappy(compressed, output));
      return output.finish();
    case Codec::lz4:
      TRY(inflate_lz4(compressed, output));
      return output.finish();
    case Codec::zstd:
      TRY(inflate_zstd(compressed, output));
      return output.finish();
  }
  return refuse(ErrorCode::invalid_record, "The batch names an unknown compression codec.");
}

}  // namespace paceline
