<!-- A control named "connective" is read through connectives.csv, which gives each choice its sense. -->
<View>
  <View style="font-size: 1.1em; line-height: 1.6">
    <View style="opacity: 0.6"><Text name="context_before" value="$context_before"/></View>
    <View style="border-left: 4px solid #4C7FE0; padding-left: 12px; margin: 8px 0"><Text name="text" value="$text"/></View>
    <View style="border-left: 4px solid #E5674B; padding-left: 12px; margin: 8px 0"><Text name="text2" value="$text2"/></View>
    <View style="opacity: 0.6"><Text name="context_after" value="$context_after"/></View>
  </View>
  <Header value="Which words fit best between the two marked sentences?" size="5"/>
  <Choices name="connective" toName="text2" choice="single" showInline="true" required="true">
    <Choice value="at the same time"/>
    <Choice value="then"/>
    <Choice value="afterwards"/>
    <Choice value="before that"/>
    <Choice value="because"/>
    <Choice value="as a result"/>
    <Choice value="for that purpose"/>
    <Choice value="so that"/>
    <Choice value="in that case"/>
    <Choice value="if not"/>
    <Choice value="if"/>
    <Choice value="unless"/>
    <Choice value="even though"/>
    <Choice value="nevertheless"/>
    <Choice value="in contrast"/>
    <Choice value="similarly"/>
    <Choice value="in other words"/>
    <Choice value="this illustrates that"/>
    <Choice value="for example"/>
    <Choice value="in short"/>
    <Choice value="more specifically"/>
    <Choice value="in addition"/>
    <Choice value="alternatively"/>
    <Choice value="other than that"/>
    <Choice value="except that"/>
    <Choice value="in this way"/>
    <Choice value="as if"/>
    <Choice value="rather than"/>
    <Choice value="instead"/>
    <Choice value="(no link)"/>
  </Choices>
</View>
