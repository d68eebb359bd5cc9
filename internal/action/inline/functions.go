package inline

import "strings"

// A function is what a library function does, whatever its name in each language.
// The groups below are told apart by their order.
type function uint8

const (
	unknownFunction function = iota

	runsShell   // (text)
	runsProcess // (text or list), or (program, arguments...)
	runsVector  // (path, argv)
	evaluates
	forks
	duplicates // makes one file descriptor another

	deletes    // a tree if told to be recursive
	deletesAll // each argument
	deletesTree
	deletesTrees
	opens
	opensPerl
	reads
	writes
	appends
	copies
	moves
	chmods
	chmodsModeFirst
	unpickles

	requests
	posts
	requestsByMethod // (method, url)
	connects
	makesSocket

	decodes
	imports
	getsAttribute
	getsVariable
	passesOn // returns its argument, as far as reading it goes
	makesPath
	joinsPath
	splits
	listsNames
	walks
	homeFolder
	workingFolder
)

func functionOf(lang Language, name string) function {
	switch lang {
	case Python:
		return pythonFunction(name)
	case Node:
		return nodeFunction(strings.TrimSuffix(name, "Sync"))
	case Perl:
		return perlFunction(name)
	}
	return rubyFunction(name)
}

func pythonFunction(name string) function {
	switch name {
	case "os.system", "posix.system", "os.popen", "subprocess.getoutput", "subprocess.getstatusoutput", "asyncio.create_subprocess_shell", "pexpect.run", "pexpect.spawn":
		return runsShell
	case "subprocess.run", "subprocess.call", "subprocess.check_call", "subprocess.check_output", "subprocess.Popen", "pty.spawn", "asyncio.create_subprocess_exec":
		return runsProcess
	case "os.execv", "os.execvp", "os.execve", "os.execvpe", "os.execl", "os.execlp", "os.posix_spawn":
		return runsVector
	case "exec", "eval":
		return evaluates
	case "os.fork":
		return forks
	case "os.dup2":
		return duplicates
	case "os.remove", "os.unlink", "os.rmdir", "os.removedirs":
		return deletes
	case "shutil.rmtree", "distutils.dir_util.remove_tree":
		return deletesTree
	case "open", "io.open", "codecs.open", "gzip.open":
		return opens
	case "pandas.read_csv", "pandas.read_json", "dotenv.dotenv_values":
		return reads
	case "os.truncate":
		return writes
	case "shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.copytree":
		return copies
	case "shutil.move", "os.rename", "os.replace":
		return moves
	case "os.chmod":
		return chmods
	case "pickle.load", "pickle.loads", "dill.load", "dill.loads", "cloudpickle.load", "joblib.load", "torch.load", "pandas.read_pickle", "numpy.load":
		return unpickles
	case "urllib.request.urlopen", "urllib.request.Request", "urllib.request.urlretrieve", "urllib.urlopen", "urllib2.urlopen",
		"requests.get", "requests.head", "httpx.get", "requests.Session().get", "httpx.Client().get":
		return requests
	case "requests.post", "requests.put", "requests.patch", "requests.delete", "httpx.post", "httpx.put", "httpx.patch", "httpx.delete",
		"requests.Session().post", "requests.Session().put", "httpx.Client().post":
		return posts
	case "requests.request", "httpx.request", "urllib3.request", "urllib3.PoolManager().request":
		return requestsByMethod
	case "socket.create_connection", "socket.socket().connect", "http.client.HTTPConnection", "http.client.HTTPSConnection", "smtplib.SMTP", "ftplib.FTP":
		return connects
	case "socket.socket":
		return makesSocket
	case "base64.b64decode", "base64.urlsafe_b64decode", "base64.b32decode", "base64.b16decode", "base64.b85decode", "base64.a85decode", "base64.decodebytes",
		"bytes.fromhex", "bytearray.fromhex", "binascii.unhexlify", "binascii.a2b_base64", "codecs.decode", "zlib.decompress", "gzip.decompress", "marshal.loads", "chr":
		return decodes
	case "__import__", "importlib.import_module":
		return imports
	case "getattr":
		return getsAttribute
	case "os.getenv", "os.environ.get":
		return getsVariable
	case "str", "list", "sorted", "compile", "os.fspath", "os.path.expanduser", "os.path.expandvars", "os.path.abspath", "os.path.realpath",
		"os.path.normpath", "glob.glob", "glob.iglob", "sqlalchemy.text", "textwrap.dedent":
		return passesOn
	case "pathlib.Path", "pathlib.PosixPath", "Path":
		return makesPath
	case "os.path.join":
		return joinsPath
	case "shlex.split":
		return splits
	case "os.listdir":
		return listsNames
	case "os.walk":
		return walks
	case "pathlib.Path.home", "Path.home":
		return homeFolder
	case "os.getcwd", "pathlib.Path.cwd", "Path.cwd":
		return workingFolder
	}
	return unknownFunction
}

func nodeFunction(name string) function {
	switch name {
	case "child_process.exec", "shelljs.exec", "execa.execaCommand":
		return runsShell
	case "child_process.spawn", "child_process.execFile", "execa", "execa.execa", "Bun.spawn":
		return runsProcess
	case "eval", "Function", "vm.runInThisContext", "vm.runInNewContext":
		return evaluates
	case "fs.unlink", "fs.rm", "fs.rmdir", "Deno.remove":
		return deletes
	case "fs.remove", "fs.emptyDir", "rimraf", "rimraf.sync", "rimraf.rimraf":
		return deletesTree
	case "fs.open":
		return opens
	case "fs.readFile", "fs.createReadStream", "Deno.readTextFile", "Deno.readFile", "Bun.file":
		return reads
	case "fs.writeFile", "fs.createWriteStream", "fs.truncate", "Deno.writeTextFile", "Deno.writeFile", "Bun.write":
		return writes
	case "fs.appendFile":
		return appends
	case "fs.copyFile", "fs.cp":
		return copies
	case "fs.rename":
		return moves
	case "fs.chmod":
		return chmods
	case "fetch", "http.get", "https.get", "http.request", "https.request", "axios", "axios.get", "got":
		return requests
	case "axios.post", "axios.put", "axios.patch", "axios.delete", "got.post":
		return posts
	case "net.connect", "net.createConnection", "net.Socket().connect", "tls.connect":
		return connects
	case "net.Socket":
		return makesSocket
	case "atob", "Buffer.from", "String.fromCharCode", "zlib.inflate", "zlib.gunzip":
		return decodes
	case "require", "import":
		return imports
	case "String":
		return passesOn
	case "path.join", "path.resolve":
		return joinsPath
	case "fs.readdir":
		return listsNames
	case "os.homedir":
		return homeFolder
	case "process.cwd":
		return workingFolder
	}
	return unknownFunction
}

func perlFunction(name string) function {
	switch name {
	case "system", "exec", "readpipe":
		return runsProcess
	case "eval":
		return evaluates
	case "fork":
		return forks
	case "unlink", "rmdir":
		return deletesAll
	case "rmtree", "remove_tree":
		return deletesTrees
	case "open":
		return opensPerl
	case "read_file":
		return reads
	case "write_file", "truncate":
		return writes
	case "copy", "File.Copy.copy":
		return copies
	case "rename", "move":
		return moves
	case "chmod":
		return chmodsModeFirst
	case "get", "getstore", "LWP.Simple.get", "HTTP.Tiny.new().get", "LWP.UserAgent.new().get":
		return requests
	case "HTTP.Tiny.new().post", "HTTP.Tiny.new().post_form", "LWP.UserAgent.new().post":
		return posts
	case "connect", "IO.Socket.INET.new", "IO.Socket.INET":
		return connects
	case "decode_base64", "MIME.Base64.decode_base64", "pack", "chr":
		return decodes
	case "glob":
		return passesOn
	case "getcwd", "cwd":
		return workingFolder
	}
	return unknownFunction
}

func rubyFunction(name string) function {
	switch name {
	case "system", "exec", "spawn", "Process.spawn", "IO.popen", "PTY.spawn", "Open3.capture2", "Open3.capture2e", "Open3.capture3", "Open3.popen3":
		return runsProcess
	case "eval", "instance_eval":
		return evaluates
	case "fork", "Process.fork":
		return forks
	case "File.delete", "File.unlink", "Dir.rmdir", "Dir.delete", "FileUtils.rm", "FileUtils.rm_f", "FileUtils.remove":
		return deletesAll
	case "FileUtils.rm_rf", "FileUtils.rm_r", "FileUtils.rmtree", "FileUtils.remove_dir", "FileUtils.remove_entry", "FileUtils.remove_entry_secure":
		return deletesTrees
	case "File.open", "File.new":
		return opens
	case "File.read", "File.readlines", "File.binread", "File.foreach", "IO.read", "IO.readlines":
		return reads
	case "File.write", "File.binwrite", "File.truncate", "IO.write":
		return writes
	case "FileUtils.cp", "FileUtils.cp_r":
		return copies
	case "FileUtils.mv", "File.rename":
		return moves
	case "File.chmod", "FileUtils.chmod", "FileUtils.chmod_R":
		return chmodsModeFirst
	case "Net.HTTP.get", "Net.HTTP.get_response", "URI.open":
		return requests
	case "Net.HTTP.post", "Net.HTTP.post_form":
		return posts
	case "TCPSocket.new", "TCPSocket.open":
		return connects
	case "Base64.decode64", "Base64.strict_decode64", "Base64.urlsafe_decode64", "Zlib.inflate":
		return decodes
	case "ENV.fetch":
		return getsVariable
	case "File.expand_path", "Dir.glob", "URI", "URI.parse":
		return passesOn
	case "Pathname", "Pathname.new":
		return makesPath
	case "File.join":
		return joinsPath
	case "Dir.children", "Dir.entries":
		return listsNames
	case "Dir.home":
		return homeFolder
	case "Dir.pwd":
		return workingFolder
	}
	return unknownFunction
}
