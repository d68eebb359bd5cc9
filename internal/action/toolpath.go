package action

import (
	"path"
	"strings"

	"github.com/sentinel/sentinel/internal/action/place"
)

// toolPath judges a path by what the tool's name and its other arguments say is done with it.
func (r *reader) toolPath(o *object, file word, m meaning) {
	if strings.Contains(file.text, "$") || strings.Contains(file.text, "%") {
		s := splitter{r: r, dialect: windows, text: `"` + strings.NewReplacer(`"`, "", "$(", "(").Replace(file.text) + `"`}
		file = s.word(word{})
	}
	switch v := o.verbs; {
	case o.method == "DELETE" && v&files == 0:
		r.raise("network.delete", file.text) // a path of some service's API
	case m == isDownload, m == isDestination && v&(downloads|fetches) != 0, v&downloads != 0:
		r.download(file, false)
	case m == isDestination && v&sends == 0:
		r.writeFile(file, opaque(0), false)
	case v&deletes != 0:
		r.deleteFile(file, o.recursive || v&folders != 0)
	case v&moves != 0:
		r.show(r.moveAway(file, word{}))
	case v&sends != 0:
		if m != isDestination {
			r.send(place.Address{}, r.attach(file))
		}
	case o.edits || v&edits != 0:
		r.edit(file, replacement{o.replaced, o.content.text, o.everywhere})
	case o.hasContent && v&(reads|searches) == 0:
		r.writeFile(file, o.content, o.appends || v&appends != 0)
	case v&writes != 0 && m != isSource:
		r.writeFile(file, opaque(0), o.appends || v&appends != 0)
	case v&permits != 0:
		r.chmod(o.method, file, o.recursive)
	case v&runs != 0 && len(o.command) == 0:
		r.show(r.run([]word{{text: r.places.Resolve(r.dir, file.text)}}, word{}))
	case v&lists != 0:
	case isPickle(file.text), v&reads != 0 && v&files == 0 && (strings.HasSuffix(file.text, ".bin") || strings.HasSuffix(file.text, ".npy")):
		r.readFile(file, false)
		r.touch(file, Unpickles)
	default:
		r.show(r.readFile(file, v&searches != 0))
	}
}

// isPickle reports whether a file's name is that of a model in a format that can run code.
func isPickle(name string) bool {
	switch strings.ToLower(path.Ext(name)) {
	case ".pkl", ".pickle", ".joblib", ".pt", ".pth", ".ckpt", ".dill":
		return true
	}
	return strings.HasSuffix(name, "pytorch_model.bin")
}
