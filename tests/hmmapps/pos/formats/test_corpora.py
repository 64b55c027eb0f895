import json
import os
import subprocess
import sys

CHAT = (
    '<Session><Posts><Post><terminals><t pos="UH" word="hi "/></terminals></Post></Posts></Session>'
)

IEER = (
    "<DOC>\n<DOCNO> 1 </DOCNO>\n<BODY>\n<TEXT>\n"
    '<b_enamex type="PERSON">Ann Li<e_enamex> left\n</TEXT>\n</BODY>\n</DOC>\n'
)


def test_corpora_on_nltks_path_are_split_and_mapped(tmp_path):
    """In a process of its own, since NLTK keeps a corpus once it has found it."""
    trees = [f"( (S (-NONE- *) (NNS w{i})) )\n( (S (-NONE- *)) )\n" for i in range(20)]
    for name, text in {
        "corpora/treebank/combined/wsj_0001.mrg": "".join(trees),
        "corpora/conll2000/train.txt": "a DT B-NP\n\nb NN B-NP\n",
        "corpora/conll2000/test.txt": "c NN B-NP\n",
        "corpora/conll2002/esp.train": "Ana NP B-PER\n",
        "corpora/conll2002/esp.testa": "Eva NP B-PER\n",
        "corpora/conll2002/esp.testb": "Lima NP B-LOC\n",
        "corpora/conll2002/ned.testb": "Gent N B-LOC\n",
        "corpora/brown/ca01": "a/at\n",
        "corpora/brown/cb01": "b/nn\n",
        "corpora/brown/cats.txt": "ca01 news\ncb01 lore\n",
        "corpora/nps_chat/a.xml": CHAT,
        "corpora/switchboard/tagged": "A.1: Uh/UH yes/UH\n\n",
        "corpora/treebank/tagged/wsj_0001.pos": "[ a/DT b/NN ]\nran/VBD ./.\n",
        "corpora/indian/hindi.pos": "<Sentence id=1>\nx_NN y_VM\n</Sentence>\n",
        "corpora/jeita/a.chasen": "dogs\tdogz\tdog\tnoun-common\nEOS\n",
        "corpora/knbc/corpus1/KN1/KN1-1-1-01": "* 0 -1D\n+ 0 -1D\ndogs dogz dog noun 6 x 1\nEOS\n",
        "corpora/dependency_treebank/wsj_0001.dp": "dogs\tNNS\t0\n\n",
        "corpora/ieer/APW": IEER,
        "corpora/universal_treebanks_v20/a.conll": "1\tja\t_\tX\tX\t_\t0\tROOT\t_\t_\n\n",
        "taggers/universal_tagset/en-ptb.map": "NNS\tNOUN\n",
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o644)
    code = """if True:
        import json, hmmdata
        hmmdata.fetch = None  # a corpus that is not found must fail, not be downloaded
        from hmmapps import Source
        from hmmapps.pos import adapter, ner
        def read(name, adapter=adapter, **options):
            return [sentence.pairs for sentence in adapter.read(Source(name), **options)]
        def refusal(*arguments):
            try:
                read(*arguments)
            except ValueError as error:
                return str(error)
        print(json.dumps([
            read("treebank", part="test", tagset="universal"),
            read("conll2000", part="test"),
            read("indian"),
            adapter.train("treebank").knows([f"w{i}" for i in range(20)]).tolist(),
            [
                read("conll2000", ner.adapter, part="test"),
                read("conll2002", ner.adapter, part="test", category="esp"),
                read("treebank_chunk", ner.adapter),
                read("brown", category="lore"),
                read("nps_chat"),
                read("switchboard"),
                read("jeita") + read("knbc") + read("dependency_treebank", tagset="universal"),
                read("ieer", ner.adapter),
                refusal("universal_treebanks", ner.adapter),
                [s.words for s in adapter._read_raw_text("conll2000", "train")],
            ],
            adapter.evaluate("treebank", model=adapter.train("treebank"))["unknown_tokens"],
        ]))
    """
    folders = {name: str(tmp_path) for name in ("NLTK_DATA", "HMM_DATA", "HMM_CACHE")}
    printed = subprocess.check_output([sys.executable, "-c", code], env=os.environ | folders)
    treebank, conll2000, indian, learnt, others, unknown = json.loads(printed)
    assert treebank == [[["w9", "NOUN"]], [["w19", "NOUN"]]]
    assert conll2000 == [[["c", "NN"]]]
    assert indian == [[["x", "NN"], ["y", "VM"]]]
    assert learnt == [i % 10 != 9 for i in range(20)]
    assert others == [
        [[["c", "B-NP"]]],
        [[["Lima", "B-LOC"]]],
        [[["a", "B-NP"], ["b", "I-NP"], ["ran", "O"], [".", "O"]]],
        [[["b", "NN"]]],
        [[["hi", "UH"]]],
        [[["Uh", "UH"], ["yes", "UH"]]],
        [[["dogs", "noun-common"]], [["dogs", "noun"]], [["dogs", "NOUN"]]],
        [[["Ann", "B-PERSON"], ["Li", "I-PERSON"], ["left", "O"]]],
        "universal_treebanks: this NLTK corpus has no chunks or entities",
        [["a"], ["b"]],
    ]
    assert unknown == 2
