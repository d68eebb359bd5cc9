package inline

import (
	"strings"

	"github.com/sentinel/sentinel/internal/action/chars"
)

// method reads a call that is known by its own name, whatever the receiver is called.
func (r *reader) method(receiver value, name string, args arguments) (result value, ok bool) {
	if receiver.shape == pathname {
		if result, ok = r.pathMethod(receiver, name, args); ok {
			return result, true
		}
	}
	if receiver.isText() {
		if result, ok = r.textMethod(receiver, name, args); ok {
			return result, true
		}
	}
	if name == "join" && receiver.shape == list && args.at(0).isText() {
		return r.join(args[0].text, receiver.items...), true
	}
	switch name {
	case "execute", "executescript", "executemany", "exec_driver_sql", "exec", "query", "run", "prepare", "raw", "sql", "do", "$executeRawUnsafe":
		statement := args.at(0).String()
		if receiver.origin&inMemory != 0 && !r.attached && r.spend(len(statement)) {
			r.attached = strings.Contains(strings.ToUpper(statement), "ATTACH")
		}
		if startsLikeSQL(statement) && (receiver.origin&inMemory == 0 || r.attached) {
			r.emit(SQL, statement)
		}
	case "drop_database", "dropDatabase", "drop_collection", "dropCollection", "flushall", "flushdb", "flushAll", "flushDb",
		"drop_all", "drop_table", "dropTable", "delete_bucket", "deleteBucket", "delete_db_instance", "delete_db_cluster", "terminate_instances", "terminateInstances":
		r.emit(DropData, name)
	case "delete_all", "destroy_all":
		// On a model class these take every row. On a query they take the rows that it found.
		if receiver.shape == reference && !strings.Contains(strings.TrimSuffix(receiver.text, ".all()"), "(") && len(args) == 0 {
			r.emit(DropData, name)
		}
	case "delete":
		// These are every object of a bucket, or every row of a model.
		if strings.HasSuffix(receiver.text, ".objects.all()") || strings.HasSuffix(receiver.text, ".object_versions") || strings.HasSuffix(receiver.text, ".object_versions.all()") {
			r.emit(DropData, name)
		}
	case "delete_many", "deleteMany":
		if len(args) == 0 || args[0].shape == list && len(args[0].items) == 0 {
			r.emit(DropData, name)
		}
	case "send", "sendall", "write", "end", "request", "puts", "sendmail", "storbinary":
		if data := (value{}).from(args...); receiver.origin&(socket|fetched) != 0 && len(args) > 0 {
			r.send(data)
		}
	case "pipe":
		if args.at(0).origin&(socket|fetched) != 0 {
			r.send(receiver)
		}
	case "then", "on":
		if receiver.origin&fetched != 0 && args.at(len(args)-1).text == "eval" {
			r.emit(EvalFetched, "")
		}
	case "unpack", "unpack1", "pack":
		return value{origin: decoded}.from(receiver), true
	}
	return value{}, false
}

func startsLikeSQL(s string) bool {
	s = strings.TrimLeft(s, " \t\r\n(")
	switch strings.ToUpper(s[:chars.Span(s, chars.IsLetter)]) {
	case "SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "DROP", "TRUNCATE", "ALTER", "CREATE", "GRANT", "BEGIN", "COPY", "PRAGMA", "SET", "ATTACH":
		return true
	}
	return strings.HasPrefix(s, "--") || strings.HasPrefix(s, "/*")
}

func (r *reader) pathMethod(path value, name string, args arguments) (value, bool) {
	switch name {
	case "unlink", "rmdir", "delete":
		r.touchOne(Delete, path)
	case "rmtree":
		r.touchOne(DeleteTree, path)
	case "write_text", "write_bytes", "write":
		r.touchOne(Write, path)
	case "read_text", "read_bytes", "read":
		return r.touchOne(ReadFile, path), true
	case "open":
		return r.open(path, args.at(0, "mode").text), true
	case "chmod":
		r.touchOne(Chmod, path, octal(args.at(0, "mode")))
	case "expanduser", "resolve", "absolute", "expand_path":
		return path, true
	case "iterdir", "children":
		return asPath(r.joinPath(path, textOf("*"))), true
	case "joinpath", "join", "glob", "rglob":
		return asPath(r.joinPath(append([]value{path}, args...)...)), true
	default:
		return value{}, false
	}
	return value{}, true
}

func (r *reader) textMethod(s value, name string, args arguments) (value, bool) {
	switch name {
	case "strip", "rstrip", "trim", "chomp", "encode", "toString", "to_s":
		return s, true
	case "format":
		return r.format(s, "{", "}", args), true
	case "join":
		if args.at(0).shape == list {
			return r.join(s.text, r.positional(args)...), true
		}
	case "split":
		if len(args) == 0 || args[0].text == " " {
			return r.compute(splits, name, arguments{s}), true
		}
	}
	return value{}, false
}
