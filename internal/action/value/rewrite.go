package value

import (
	"encoding/json"
	"reflect"
	"strings"
)

// Rewrite returns a copy of v with each exported string and byte slice passed through edit.
// v must have been flattened without an error. Text that it can't reach stays as it is,
// so a caller checks the copy again.
func Rewrite(v any, edit func(string) string) any {
	if v == nil {
		return nil
	}
	r := rewriter{edit: edit, copies: map[visit]reflect.Value{}}
	return r.copy(reflect.ValueOf(v), 0).Interface()
}

type rewriter struct {
	edit   func(string) string
	copies map[visit]reflect.Value // keeps shared and cyclic values so
}

func (r rewriter) copy(v reflect.Value, depth int) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	if v.IsZero() || depth > 2*MaxDepth {
		return out
	}
	if kind := v.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		key := visit{typ: v.Type(), address: v.Pointer()}
		if kind == reflect.Slice {
			key.length = v.Len()
		}
		if done, ok := r.copies[key]; ok {
			return done
		}
		r.copies[key] = out
	}
	switch v.Kind() {
	case reflect.String:
		out.SetString(r.edit(v.String()))
	case reflect.Interface:
		out.Set(r.copy(v.Elem(), depth+1))
	case reflect.Pointer:
		out.Set(reflect.New(v.Type().Elem()))
		out.Elem().Set(r.copy(v.Elem(), depth+1))
	case reflect.Slice, reflect.Array:
		r.copyList(out, v, depth)
	case reflect.Map:
		out.Set(reflect.MakeMapWithSize(v.Type(), v.Len()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, r.copy(value, depth+1))
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if out.Field(i).CanSet() {
				out.Field(i).Set(r.copy(v.Field(i), depth+1))
			}
		}
	}
	return out
}

func (r rewriter) copyList(out, v reflect.Value, depth int) {
	if v.Kind() == reflect.Slice {
		if v.Type() == reflect.TypeFor[json.RawMessage]() && json.Valid(v.Bytes()) {
			out.SetBytes([]byte(r.editStrings(string(v.Bytes()))))
			return
		}
		if v.Type().Elem().Kind() == reflect.Uint8 {
			out.SetBytes([]byte(r.edit(string(v.Bytes()))))
			return
		}
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
	}
	for i := range v.Len() {
		out.Index(i).Set(r.copy(v.Index(i), depth+1))
	}
}

// editStrings edits each string in valid JSON, and leaves every other byte as it is.
func (r rewriter) editStrings(data string) string {
	var out strings.Builder
	kept := 0
	for start := 0; start < len(data); start++ {
		if data[start] != '"' {
			continue
		}
		end := start + 1
		for ; data[end] != '"'; end++ {
			if data[end] == '\\' {
				end++
			}
		}
		var text string
		_ = json.Unmarshal([]byte(data[start:end+1]), &text) // it is valid
		if edited := r.edit(text); edited != text {
			out.WriteString(data[kept:start])
			quote(&out, edited)
			kept = end + 1
		}
		start = end
	}
	return out.String() + data[kept:]
}
