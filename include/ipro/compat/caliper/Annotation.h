/* SPDX-License-Identifier: MIT */
/* Caliper's C++ annotations, over its C functions. */
#ifndef IPRO_CALIPER_ANNOTATION_H
#define IPRO_CALIPER_ANNOTATION_H

#include "cali_definitions.h"

#include <map>
#include <memory>
#include <string>
#include <type_traits>

extern "C" {
cali_id_t ipro_cali_create_attribute(const char *name, cali_attr_type type, int properties);
void ipro_cali_begin_region(const char *name);
void ipro_cali_end_innermost(void);
void ipro_cali_begin_string_byname(const char *attribute, const char *value);
void ipro_cali_end_byname(const char *attribute);
void ipro_cali_begin_int(cali_id_t attribute, int value);
void ipro_cali_give(cali_id_t attribute, const char *text, double number, bool replaces);
void ipro_cali_give_bytes(cali_id_t attribute, const void *value, size_t bytes, bool replaces);
}

/* Members of the same names in Caliper itself, and in ipro's runtime, must not take the place of these. */
#define IPRO_CALI_INLINE_ inline __attribute__((always_inline, no_instrument_function))

namespace cali
{

class __attribute__((unused)) ScopeAnnotation
{
  public:
    IPRO_CALI_INLINE_ explicit ScopeAnnotation(const char *name)
    {
        ipro_cali_begin_region(name);
    }

    IPRO_CALI_INLINE_ ~ScopeAnnotation()
    {
        ipro_cali_end_innermost();
    }

    ScopeAnnotation(const ScopeAnnotation &) = delete;
    ScopeAnnotation &operator=(const ScopeAnnotation &) = delete;
};

class __attribute__((unused)) Function : ScopeAnnotation
{
  public:
    IPRO_CALI_INLINE_ Function(const char *name) : ScopeAnnotation(name)
    {
    }

    IPRO_CALI_INLINE_ ~Function() = default;
};

/* It ends with its last copy, if not before. */
class Loop
{
  public:
    struct __attribute__((unused)) Iteration {
    };

    IPRO_CALI_INLINE_ Loop(const char *name) : open_(std::make_shared<Open>())
    {
        ipro_cali_begin_string_byname("loop", name);
    }

    IPRO_CALI_INLINE_ Loop(const Loop &) = default;
    IPRO_CALI_INLINE_ ~Loop() = default;

    IPRO_CALI_INLINE_ Iteration iteration(int number) const
    {
        ipro_cali_begin_int(IPRO_CALI_ITERATION_, number);
        return Iteration();
    }

    IPRO_CALI_INLINE_ void end()
    {
        open_->end();
    }

  private:
    class Open
    {
        bool has_ended = false;

      public:
        void end()
        {
            if (!has_ended)
                ipro_cali_end_byname("loop");
            has_ended = true;
        }

        ~Open()
        {
            end();
        }
    };

    std::shared_ptr<Open> open_;
};

/* A value of an attribute: a number or a text. */
class Variant
{
  public:
    IPRO_CALI_INLINE_ Variant() = default;

    IPRO_CALI_INLINE_ Variant(const char *text) : type_(CALI_TYPE_STRING), text_(text ? text : "")
    {
    }

    IPRO_CALI_INLINE_ Variant(const std::string &text) : type_(CALI_TYPE_STRING), text_(text)
    {
    }

    template <class Number,
              class = typename std::enable_if<std::is_arithmetic<Number>::value || std::is_enum<Number>::value>::type>
    IPRO_CALI_INLINE_ Variant(Number number)
        : type_(std::is_same<Number, bool>::value       ? CALI_TYPE_BOOL
                : std::is_floating_point<Number>::value ? CALI_TYPE_DOUBLE
                : std::is_signed<Number>::value         ? CALI_TYPE_INT
                                                        : CALI_TYPE_UINT),
          number_(static_cast<double>(number))
    {
    }

  private:
    friend class Annotation;
    cali_attr_type type_ = CALI_TYPE_INV;
    std::string text_;
    double number_ = 0;
};

/* An attribute, which gets its type from its first value. */
class Annotation
{
  public:
    class __attribute__((unused)) Guard
    {
      public:
        IPRO_CALI_INLINE_ Guard(Annotation &annotation) : name_(annotation.name_)
        {
        }

        IPRO_CALI_INLINE_ ~Guard()
        {
            ipro_cali_end_byname(name_.c_str());
        }

        Guard(const Guard &) = delete;
        Guard &operator=(const Guard &) = delete;

      private:
        std::string name_;
    };
    using AutoScope = Guard;
    using MetadataListType = std::map<const char *, Variant>;

    IPRO_CALI_INLINE_ Annotation(const char *name, int properties = 0) : name_(name), properties_(properties)
    {
    }

    IPRO_CALI_INLINE_ Annotation(const char *name, const MetadataListType &, int properties = 0)
        : Annotation(name, properties)
    {
    }

    IPRO_CALI_INLINE_ Annotation(const Annotation &) = default;
    IPRO_CALI_INLINE_ Annotation &operator=(const Annotation &) = default;
    IPRO_CALI_INLINE_ ~Annotation() = default;

    IPRO_CALI_INLINE_ Annotation &begin(const Variant &value = true)
    {
        return give(value, false);
    }

    IPRO_CALI_INLINE_ Annotation &set(const Variant &value)
    {
        return give(value, true);
    }

    IPRO_CALI_INLINE_ Annotation &begin(cali_attr_type type, const void *value, uint64_t bytes)
    {
        ipro_cali_give_bytes(ipro_cali_create_attribute(name_.c_str(), type, properties_), value, bytes, false);
        return *this;
    }

    IPRO_CALI_INLINE_ Annotation &set(cali_attr_type type, const void *value, uint64_t bytes)
    {
        ipro_cali_give_bytes(ipro_cali_create_attribute(name_.c_str(), type, properties_), value, bytes, true);
        return *this;
    }

    IPRO_CALI_INLINE_ void end()
    {
        ipro_cali_end_byname(name_.c_str());
    }

  private:
    Annotation &give(const Variant &value, bool replaces)
    {
        ipro_cali_give(ipro_cali_create_attribute(name_.c_str(), value.type_, properties_),
                       value.type_ == CALI_TYPE_STRING ? value.text_.c_str() : nullptr, value.number_, replaces);
        return *this;
    }

    std::string name_;
    int properties_;
};

} // namespace cali

#endif
