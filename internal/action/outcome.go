package action

import (
	"github.com/sentinel/sentinel/internal/pack"
)

// outcome records one thing that a pack says a command does. The pack's pattern has used up some operands.
func (r *reader) outcome(c *call, o *pack.Outcome, used int) {
	switch o.Verb {
	case pack.Reads:
		r.reach, c.passes = r.reach|LocalRead, true
	case pack.Fetches:
		r.reach |= Outbound
		r.addOnce(Operation{Verb: VerbRead, Target: c.subject(), Traits: Remote})
	case pack.Writes:
		r.reach |= Write
		r.addOnce(Operation{Verb: VerbWrite, Target: c.name, Traits: Routine})
	case pack.OK:
		r.unproved = true
		r.addOnce(Operation{Verb: VerbRun, Target: c.name, Traits: Routine})
	case pack.Open:
		r.guess(c)
	case pack.Task:
		r.addOnce(Operation{Verb: VerbRun, Target: c.name, Traits: Routine})
		r.guess(c)
	case pack.Interactive:
		r.unproved = true
		r.awaitsInput(c)
	case pack.Quiet:
		c.out, c.outSet = opaque(0), true
	case pack.Decodes:
		r.reach |= LocalRead
		c.print(opaque(c.in.taint&origins | c.taken | joinWords(c.words).taint&origins | decoded))
	case pack.PrintsSecret:
		if r.unproved = true; !c.asksForHelp() {
			c.print(opaque(r.reveal(secretValue)))
		}
	case pack.PrintsEnvironment:
		r.reach |= LocalRead
		c.print(opaque(r.reveal(environment)))
	case pack.PrintsPrivate:
		r.reach |= LocalRead
		c.print(opaque(private))
	case pack.Raise:
		if !c.asksForHelp() && !r.judgeDiscard(c, o.Name) {
			r.raise(o.Name, "")
		}
	case pack.Native:
		r.native(c, o.Name, used)
	default:
		c.values = c.values[:0]
		stdin := false
		for i := range o.Of {
			n := len(c.values)
			c.values = o.Of[i].Select(c.values, &c.Args, used)
			if (o.Verb == pack.Shell || o.Verb == pack.RemoteShell) && o.Of[i].ToEnd() && len(c.values) > n {
				// The options among the operands are the inner command's.
				c.values = c.values[:n+1]
				for j := c.values[n].Index + 1; j < len(c.texts); j++ {
					c.values = append(c.values, pack.Value{Text: c.texts[j], Index: j})
				}
			}
			stdin = stdin || o.Of[i].Stdin
		}
		base := len(r.words)
		for _, v := range c.values {
			r.words = append(r.words, c.word(v))
		}
		if stdin && c.in != (word{}) {
			r.words = append(r.words, c.in)
		}
		if o.Verb != pack.Does {
			r.applyVerb(c, o.Verb, r.words[base:])
		} else if !c.asksForHelp() {
			r.packOperations(c, o.Does, r.words[base:])
		}
		r.words = r.words[:base]
	}
}

func (c *call) asksForHelp() bool {
	n := len(c.texts)
	return n > 0 && c.texts[n-1] == "--help" && c.Has("--help")
}

// applyVerb records what a command does to the arguments that its pack selects.
func (r *reader) applyVerb(c *call, verb pack.Verb, args []word) {
	switch verb {
	case pack.Run, pack.RemoteRun:
		if len(c.values) == 0 || c.values[0].Index < 0 {
			r.unproved = true
			return
		}
		argv := c.words[c.values[0].Index:]
		if verb == pack.Run {
			r.wrap(c, func() word { return r.runWithEnvironment(argv, c.in) })
		} else {
			r.remotely(c, func() word { return r.runWithEnvironment(argv, c.in) })
		}
	case pack.Shell, pack.RemoteShell:
		r.unproved = r.unproved || len(args) == 0
		for _, code := range shellTexts(c, args) {
			in := c.in
			if code == in {
				in = word{}
			}
			if verb == pack.Shell {
				r.wrap(c, func() word { return r.runText(code, in) })
			} else {
				r.remotely(c, func() word { return r.runText(code, in) })
			}
		}
	case pack.Copy, pack.Move:
		r.transfer(c, args, verb == pack.Move)
	case pack.Mail:
		r.mailCommand(c, args)
	case pack.Search:
		r.search(c, args)
	default:
		if verb == pack.SQL && len(args) == 0 && !c.Has("-f", "--file", "-i", "-l") {
			r.awaitsInput(c)
		}
		if verb <= pack.List {
			r.reach, c.passes = r.reach|LocalRead, true
		} else if len(args) == 0 && verb != pack.Mount && !c.passes && !c.outSet && verb != pack.Chdir && verb != pack.Send && verb != pack.Download {
			r.unproved = true
		}
		for _, arg := range args {
			r.applyVerbTo(c, verb, arg)
		}
	}
}

// shellTexts joins the selected arguments that follow each other, as ssh and eval do.
func shellTexts(c *call, args []word) []word {
	var texts []word
	for start, i := 0, 1; i <= len(args); i++ {
		if i >= len(c.values) || c.values[i].Index != c.values[i-1].Index+1 {
			texts, start = append(texts, joinWords(args[start:i])), i
		}
	}
	return texts
}

func (r *reader) applyVerbTo(c *call, verb pack.Verb, arg word) {
	switch verb {
	case pack.Read, pack.ReadTree:
		c.taken |= r.readFile(arg, verb == pack.ReadTree).taint & origins
		c.holdsCredentials = c.holdsCredentials || verb == pack.ReadTree && c.taken.has(private) && r.holdsCredentials(arg)
	case pack.List:
		c.taken |= arg.taint & origins
	case pack.Write, pack.Append:
		if c.holdsCredentials {
			r.raise("credential.read", "")
		}
		r.writeFile(arg, opaque(c.taken|c.in.taint&origins), verb == pack.Append)
	case pack.Edit:
		r.editFile(arg)
	case pack.Delete, pack.DeleteTree:
		r.deleteFile(arg, verb == pack.DeleteTree)
	case pack.Own:
		r.own(arg, c.Has("-R", "--recursive", "/t", "/r"))
	case pack.Upload:
		r.upload(c, arg)
	case pack.Download:
		r.download(arg, c.NumOperands() > 0 && c.Operand(c.NumOperands()-1).Text == arg.text)
	case pack.Mount:
		r.mount(arg)
	case pack.Serve:
		r.serve(arg)
	case pack.Unpickle:
		r.readFile(arg, false)
		r.touch(arg, Unpickles)
	case pack.Script:
		r.unproved = true
		r.runFile(c, arg, "")
	case pack.SQL:
		r.reach, c.taken = r.reach|Outbound, c.taken|queried
		r.sql(arg)
	case pack.URL:
		r.fetch(c, arg)
	case pack.Host:
		c.peer, c.taken = r.contact(arg), c.taken|fetched
		r.sendArguments(c)
	case pack.Send:
		r.sendData(c, arg)
	case pack.Chdir:
		r.dir = r.places.Resolve(r.dir, arg.text)
	}
}

// native reads a program whose arguments are a language of their own.
func (r *reader) native(c *call, name string, used int) {
	switch name {
	case "shell":
		r.shell(c)
	case "interpreter":
		r.interpreter(c)
	case "powershell":
		r.powershell(c)
	case "cmd":
		r.cmd(c)
	case "invoke-expression":
		r.invokeExpression(c)
	case "start-process":
		r.startProcess(c)
	case "source":
		r.sourceFile(c)
	case "env":
		r.envCommand(c)
	case "xargs":
		r.xargs(c)
	case "parallel":
		r.parallel(c)
	case "runtime":
		r.runtime(c, used)
	case "schema-change":
		r.unproved = true
		r.changesSchema(c)
	case "bucket-copy":
		r.copiesToBucket(c, used)
	case "alias":
		r.alias(c)
	case "find":
		r.find(c, parseFind(c.words))
	case "fd":
		r.find(c, parseFd(c))
	case "sed":
		r.sed(c)
	case "awk":
		r.awk(c)
	case "git-config":
		r.gitConfig(c, used)
	case "git":
		r.git(c)
	case "git-checkout":
		r.gitCheckout(c)
	case "git-branch":
		r.gitBranch(c)
	case "git-push":
		r.gitPush(c)
	case "mkdir":
		r.mkdir(c)
	case "git-add":
		r.gitAdd(c, used)
	case "mirror":
		r.mirror(c)
	case "kill":
		r.kill(c)
	case "git-clone":
		r.gitClone(c, used)
	case "package-field":
		r.packageFields(c.from(used))
	case "chmod":
		r.chmodCommand(c)
	case "ssh":
		r.ssh(c)
	case "ssh-options":
		r.sshOptions(c)
	case "connection":
		r.connection(c)
	case "lookup":
		r.lookUp(c)
	case "socat":
		r.socat(c)
	case "patch":
		r.patch(c.in.text + joinWords(c.words).text)
	case "make":
		r.makefile(c)
	case "package-script":
		r.packageScript(c)
	case "unpack":
		if r.reach |= Write; (c.in.taint | c.taken).has(fetched) {
			dir, _ := c.Option("-C", "-d")
			r.downloadDir = r.places.Resolve(r.dir, dir.Text)
		}
	case "tee":
		r.tee(c)
	default:
		r.reach |= LocalRead
		r.builtin(c, name)
	}
}
